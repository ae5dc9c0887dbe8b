#!/bin/bash
# Slow, idle and surplus clients, and clients that are refused while they send.
source "$(dirname "$0")/lib.sh"
trap '' PIPE

# check_closed NAME DESCRIPTOR
check_closed() {
    timeout 30 cat <&"$2" >/dev/null 2>&1
    check "$1 is closed" test $? != 124
}

# trickle DESCRIPTOR: a byte every 50 ms, for 30 s or until the daemon hangs up.
trickle() {
    local sent
    for ((sent = 0; sent < 600; sent++)); do
        printf x 2>/dev/null 1>&"$1" || return 0
        sleep 0.05
    done
    return 1
}

start_daemon --idle-timeout 1s
connect
idle=$socket
connect
silent=$socket
send_head "$silent" identity 100000
connect
reader=$socket
send_head "$reader" 'dilate?strides=8000000&format=raw' 5
printf '[1,2]' >&"$reader"
connect
send_head "$socket" identity 100000
check "a trickling upload is cut" trickle "$socket"
connect
printf 'GET / HTTP/1.1\r\nX-Slow: ' >&"$socket"
check "trickling headers are cut" trickle "$socket"
check_closed "an idle connection" "$idle"
check_closed "a silent upload" "$silent"
check_refusals slow_client 4
check "a client that does not read loses its reply's memory" eventually metric_is memory_used_bytes 0
zeros 300000
post_raw identity zeros.bin uint8 300000 --limit-rate 200K
check "a steady upload outlasts idle_timeout" cmp reply.body zeros.bin

# read_slowly FILE: copies standard input for longer than idle_timeout, and then the rest at once.
read_slowly() {
    for _ in {1..25}; do
        head -c 200000
        sleep 0.1
    done >"$1"
    cat >>"$1"
}

spread=(-s -d '[1,2]' -H 'Accept: application/octet-stream')
curl "${spread[@]}" "$url/v1/ops/dilate?strides=3000000" | read_slowly direct.bin
check_equal "so does a steady download" "$(wc -c <direct.bin)" 24000008

# Under TLS a reply goes in blocks, and its progress is counted without TCP's statistics.
openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key.pem -out chain.pem 2>/dev/null
start_daemon --idle-timeout 1s --tls-cert chain.pem --tls-key key.pem
curl -k "${spread[@]}" "$url/v1/ops/dilate?strides=3000000" | read_slowly blocks.bin
check "and one that is sent in blocks" cmp direct.bin blocks.bin
curl -k "${spread[@]}" "$url/v1/ops/dilate?strides=3000000" | { sleep 3 && cat >stalled.bin; }
check "which is cut when it stalls" test "$(wc -c <stalled.bin)" -lt 24000008

# fill_with_idle COUNT
fill_with_idle() {
    local opened
    for ((opened = 0; opened < $1; opened++)); do
        connect
    done
}

start_daemon --max-connections 4
fill_with_idle 10
check_serving "when idle connections fill max_connections"
check_match "they are evicted" "$(metric 'refusals_total{reason="connections"}')" '^[1-9]'

start_daemon --max-connections 4 --idle-timeout 10m
for _ in {1..4}; do
    connect
    send_head "$socket" identity 100000
done
check_serving "when silent uploads fill max_connections"

printf '#!/bin/sh\nulimit -n 128\nexec "%s" "$@"\n' "$tensord" >few-files
chmod +x few-files
tensord=./few-files start_daemon
check_contains "a low limit of open files is reported" "$(<daemon.log)" "128 open files" max_connections
fill_with_idle 150
check_serving "when connections outnumber the descriptors"

start_daemon --max-connections 100
prlimit --pid "$daemon" --nofile=$(($(find "/proc/$daemon/fd" -mindepth 1 | sed 's|.*/||' | sort -n | tail -n 1) + 6)):
fill_with_idle 40
post identity 1
prlimit --pid "$daemon" --nofile=1024:
check_equal "accepting resumes after the descriptors ran out" "$status" 200

# These clients send everything before they read, as Python's http.client does.
start_daemon --max-body 16M --max-memory 8M
for refusal in 'nothing 404 not_found' 'identity 413 too_large'; do
    read -r op expected code <<<"$refusal"
    connect
    send_head "$socket" "$op" 40000000
    check "a refused body of 40 MB can be sent whole" bash -c "head -c 40000000 /dev/zero >&$socket"
    receive "$socket"
    check_error "and its $expected is read afterwards" "$expected" "$code"
    exec {socket}>&-
done
zeros 12000000
post_raw identity zeros.bin uint8 12000000 -H 'Transfer-Encoding: chunked'
check_error "a refusal in mid-upload" 413 too_large max_memory
post_raw identity zeros.bin uint8 12000000 -H 'Expect:'
check_error "a refusal of an uninvited upload" 413 too_large max_memory

for framing in 'Transfer-Encoding: gzip' 'Transfer-Encoding: chunked' 'Content-Length: 2'; do
    connect
    send_head "$socket" identity 1 "$framing"
    receive "$socket"
    # Later versions of libmicrohttpd refuse an unknown coding themselves, with a 501.
    check_match "Content-Length beside $framing" "$status" '^(400|501)$'
    exec {socket}>&-
done

# half_close TEXT: the stopped daemon finds the request and the end of the stream together.
half_close() {
    kill -STOP "$daemon"
    # shellcheck disable=SC2016 # It is Perl.
    timeout 20 perl -MIO::Socket::INET -e '$client = IO::Socket::INET->new("127.0.0.1:$ARGV[0]");
        print $client $ARGV[2]; shutdown($client, 1); kill("CONT", $ARGV[1]); print <$client>' "$port" "$daemon" "$1"
}

start_daemon --idle-timeout 0
for text in $'GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n' \
    $'POST /v1/ops/identity HTTP/1.1\r\nHost: x\r\nContent-Length: 1\r\n\r\n1'; do
    check_contains "a half-closed ${text%% *} gets its reply, then the end" "$(half_close "$text")" "200 OK"
done

finish
