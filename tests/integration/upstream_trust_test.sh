#!/bin/bash
# An https model server gets no byte, and so no token, until its certificate has passed. The server is openssl's,
# which prints all that it receives, offers to resume sessions, and sends what is written to the pipe `replies`.
# shellcheck disable=SC2016 # A $ in a definition is a reference.
source "$(dirname "$0")/lib.sh"

server='' server_port=0
stop_server() {
    [[ -z $server ]] || { kill "$server" && wait "$server"; }
}
trap 'stop_server; clean_up' EXIT
mkfifo replies
exec {replies}<>replies
echo hunter2 >token
mkdir pipelines
echo '{"arguments":["x"],"steps":[{"model":"m","args":{"x":"$x"}}]}' >pipelines/ask.json
openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out key.pem

# issue NAME ISSUER DAYS EXTENSION...: all share one key, which the checks do not depend on.
issue() {
    openssl req -new -key key.pem -subj "/CN=$1" |
        openssl x509 -req -CA "$2.pem" -CAkey key.pem -days "$3" -extfile <(printf '%s\n' "${@:4}") -out "$1.pem" 2>/dev/null
}
for name in root stranger; do
    openssl req -x509 -key key.pem -subj "/CN=$name" -days 2 -out $name.pem
done
here=subjectAltName=IP:127.0.0.1
issue middle root 2 basicConstraints=critical,CA:true
issue lapsed_middle root 0 basicConstraints=critical,CA:true
issue good middle 2 $here
issue elsewhere root 2 subjectAltName=IP:127.0.0.2,DNS:localhost basicConstraints=CA:false
issue expired root 0 $here
issue untrusted stranger 2 $here
issue for_clients root 2 $here extendedKeyUsage=clientAuth
issue below_leaf elsewhere 2 $here
issue below_lapsed lapsed_middle 2 $here
# Those of 0 days have expired a second later. Newer versions of openssl refuse to issue one for -1 days.
sleep 1

# serve CERTIFICATE CHAIN FLAG...: takes the place of the server before it, on the same port.
serve() {
    stop_server
    : >server.log
    openssl s_server -accept "127.0.0.1:$server_port" -key key.pem -cert "$1.pem" -cert_chain "$2.pem" "${@:3}" \
        <&"$replies" >>server.log 2>&1 &
    server=$!
    eventually grep -q ^ACCEPT server.log
    ((server_port)) || server_port=$(sed -n 's/^ACCEPT.*://p' server.log)
}

server_counts() {
    [[ $(grep -ac "$1" server.log) == "$2" ]]
}

# check_answered NAME CALLS_SO_FAR CONNECTION_HEADER
check_answered() {
    local body='{"outputs":[{"name":"y","datatype":"INT8","shape":[],"data":[7]}]}' caller
    curl -sS -d 1 -o reply.body "$url/v1/ops/ask" &
    caller=$!
    eventually server_counts 'Bearer hunter2' "$2"
    printf 'HTTP/1.1 200 OK\r\nConnection: %s\r\nContent-Length: %d\r\n\r\n%s' "$3" ${#body} "$body" >&"$replies"
    wait $caller
    check_equal "$1" "$(<reply.body)" '{"y":{"dtype":"int8","shape":[],"data":7}}'
}

serve good middle
start_daemon --pipelines pipelines --upstream "HTTPS://127.0.0.1:$server_port" --upstream-ca root.pem \
    --upstream-token-file token --job-timeout 20s

for version in -tls1_3 -tls1_2; do
    serve good middle $version
    check_answered "$version: a chain that leads to the authority" 1 keep-alive
    check_answered "$version: a second call" 2 close
    check "$version: it used the same connection" server_counts '^CIPHER is' 1
    check_answered "$version: a call on a new connection" 3 keep-alive
    check_equal "$version: no session is resumed" "$(grep -ac '^CIPHER is' server.log) $(grep -ac '^Reused' server.log)" '2 0'

    # The daemon has come to trust this address, and still has a connection to it.
    while read -r certificate chain fragment; do
        serve "$certificate" "$chain" $version
        for _ in 1 2; do
            post ask 1
            check_error "$version: $certificate" 502 upstream_failed "$fragment"
        done
        request /v2/models/ask/ready
        check_error "$version: $certificate is not ready" 503 overloaded "$fragment"
        eventually server_counts '^DONE\|^ERROR' 3
        check "$version: $certificate was sent nothing" server_counts 'HTTP/1.1\|hunter2' 0
    done <<END
untrusted stranger is not from a trusted authority
elsewhere root is for another host
expired root has expired
for_clients root is not valid
below_leaf elsewhere is not valid
below_lapsed lapsed_middle has expired
END
done

finish
