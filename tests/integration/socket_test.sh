#!/bin/bash
# The Unix socket: its file, and that a client fares there as on the port.
# shellcheck disable=SC2016 # The single quotes hold Perl.
source "$(dirname "$0")/lib.sh"

here=(--unix-socket own.sock)
spread=(-s "${here[@]}" -d '[1,2]' -H 'Accept: application/octet-stream')

# check_no_start NAME PATH STATUS FRAGMENT
check_no_start() {
    timeout 30 "$tensord" --port 0 --socket "$2" 2>refusal.log
    check_contains "$1 stops the start" "status $? $(<refusal.log)" "status $3 " "$4"
}

check_socket_serves() {
    post identity 1 "${here[@]}" "${@:2}"
    check_reply "$1" '{"x":{"dtype":"int64","shape":[],"data":1}}'
}

# talk PERL: for what curl cannot send. The script has a connection in $c, and head(OP, BODY_SIZE).
talk() {
    timeout 30 perl -MIO::Socket::UNIX -e '$SIG{PIPE} = "IGNORE"; $c = IO::Socket::UNIX->new("own.sock") or die $!;
        sub head { print $c "POST /v1/ops/$_[0] HTTP/1.1\r\nHost: x\r\nContent-Length: $_[1]\r\n\r\n" }' -e "$1"
}

# read_slowly BYTES: takes so many at a time for longer than idle_timeout, and then the rest at once.
read_slowly() {
    for _ in {1..20}; do
        head -c "$1"
        sleep 0.1
    done
    cat
}

for mask in 000 077; do
    umask "$mask"
    start_daemon --socket own.sock
    check_equal "the mode under the umask $mask" "$(stat -c '%F %a' own.sock)" 'socket 660'
done
check_socket_serves "the socket serves"
check_serving "on the port"
check_no_start "a live socket" own.sock 1 'another program listens there'
check_socket_serves "and goes on serving"
echo kept >plain
ln -s own.sock link
ln -s nothing dangling
mkdir folder
for path in plain link dangling folder; do
    check_no_start "the file $path" "$path" 1 'not a socket'
done
check_equal "they are left as they were" "$(<plain) $(readlink link dangling | xargs)" 'kept own.sock nothing'
check_no_start "a missing folder" missing/own.sock 1 'missing/own.sock: No such file'
check_no_start "a path of 108 bytes" "$(repeat 108 x)" 2 'at most 107'

{ kill -KILL "$daemon" && wait "$daemon"; } 2>/dev/null
daemon=''
check "a killed daemon leaves its file" test -S own.sock
start_daemon --socket own.sock
check_socket_serves "which the next one replaces"
first=$daemon daemon=''
rm own.sock
start_daemon --socket own.sock
kill "$first" && wait "$first"
check_socket_serves "a daemon that stops leaves its successor's file"
start_daemon --socket "$(repeat 107 x)"
check "and removes its own" test ! -e own.sock
check "a path may have 107 bytes" curl -fs --unix-socket "$(repeat 107 x)" localhost/healthz

start_daemon --socket own.sock --idle-timeout 1s --max-body 1M --max-memory 4G
talk 'head("dilate?strides=8000000&format=raw", 5); print $c "[1,2]"; sleep 1 until -e "was_cut"' &
stalled=$!
check "a trickling upload is cut" talk 'head("identity", 100000); select(undef, undef, undef, 0.05) while print $c "x"'
check "an idle connection is closed" talk 'print <$c>'
check_refusals slow_client 2
check "a stalled download loses its memory" eventually metric_is memory_used_bytes 0
touch was_cut
wait "$stalled"
head -c 300000 /dev/urandom >random.bin
post_raw identity random.bin uint8 300000 --limit-rate 200K "${here[@]}"
check "a steady upload outlasts idle_timeout" cmp reply.body random.bin
post 'dilate?strides=3000000&format=raw' '[1,2]'
for pace in 20000 400000; do
    curl "${spread[@]}" "$url/v1/ops/dilate?strides=3000000" | read_slowly "$pace" >slow.bin
    check "so does a download that takes $pace bytes at a time" cmp slow.bin reply.body
done

check_contains "a refused body can be sent whole, and the error read" \
    "$(talk 'head("identity", 9e6); print $c "x" x 9e6 or die; print <$c>')" 'HTTP/1.1 413' max_body
talk 'head("dilate?strides=60000000&dilation_value=0.123456789012", 9); print $c "[1.5,2.5]";
    select(undef, undef, undef, 0.02) until -e "is_running"' &
leaving=$!
eventually metric_is jobs_running 1
touch is_running
wait "$leaving"
check_refusals disconnect 1
check "the log has the client that left" eventually grep -q 'path=/v1/ops/dilate status=499' daemon.log
post identity 1 "${here[@]}" -H 'Origin: http://app.example.com'
check_error "a foreign page" 403 forbidden --cors-origin
post identity 1 "${here[@]}" -H 'Origin: http://app.example.com' -H 'Host: app.example.com'
check_error "a page whose name may have been rebound" 403 forbidden loopback

start_daemon --socket own.sock --max-connections 2
for _ in {1..3}; do connect; done
check_socket_serves "idle connections to the port make way"
check_match "since both share max_connections" "$(metric 'refusals_total{reason="connections"}')" '^[1-9]'

kill -STOP "$daemon"
talk 'head("identity", 1); open(MARK, ">has_begun"); select(undef, undef, undef, 0.02) while -e "own.sock";
    print $c 7; print <$c>' >drained &
draining=$!
eventually test -e has_begun
stop_daemon
wait "$draining"
check_contains "the drain removes the file, and answers a request that had begun" "$(<drained)" '200 OK' '"data":7'

echo secret >tokens.txt
openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key.pem -out chain.pem 2>/dev/null
start_daemon --socket own.sock --token-file tokens.txt --tls-cert chain.pem --tls-key key.pem
url=https://localhost
post identity 1 "${here[@]}" --cacert chain.pem
check_error "TLS and no token" 401 unauthorized
check_socket_serves "TLS and the token" --cacert chain.pem -H 'Authorization: Bearer secret'

finish
