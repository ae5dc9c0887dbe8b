#!/bin/bash
# Tokens, TLS and CORS.
source "$(dirname "$0")/lib.sh"

# status_with TOKEN
status_with() {
    post identity 1 -H "Authorization: Bearer $1"
    echo "$status"
}

# check_start_fails NAME FRAGMENT FLAG...
check_start_fails() {
    local output
    output=$(timeout 30 "$tensord" --port 0 "${@:3}" 2>&1)
    check_contains "$1" "$? $output" "2 " "$2"
}

printf '\xef\xbb\xbffirst-secret\r\n\n# a comment\n  second-secret' >tokens
start_daemon --token-file tokens --log-level debug
check_equal "each token is accepted" "$(status_with first-secret) $(status_with second-secret)" "200 200"
for wrong in first-secre first-secretf first-secretfirst-secret FIRST-SECRET '' '#' '# a comment'; do
    check_equal "the token '$wrong' is not" "$(status_with "$wrong")" 401
done
for path in /v1/ops /metrics /nowhere; do
    request $path
    check_error "$path needs a token" 401 unauthorized Bearer
done
check_equal "a 401 names the scheme" "$(header WWW-Authenticate)" Bearer
for path in /healthz /readyz /; do
    request $path
    check_equal "$path is open" "$status" 200
done
request /v1/ops/identity -X OPTIONS
check_equal "OPTIONS is open" "$status" 204
post identity 1 -H 'Expect: 100-continue' --expect100-timeout 30
check_equal "no body is invited without a token" "$(grep -o '^HTTP/1.1 ...' reply.headers)" 'HTTP/1.1 401'

echo third-secret >tokens
kill -HUP "$daemon"
eventually grep -q 'reread token_file' daemon.log
check_equal "SIGHUP replaces the tokens" "$(status_with first-secret) $(status_with third-secret)" "401 200"
echo 'fourth-secret and more' >tokens
kill -HUP "$daemon"
eventually grep -q 'earlier tokens stay' daemon.log
check_equal "a bad file leaves them" "$(status_with third-secret)" 200
stop_daemon
check_equal "no token is logged" "$(grep -c secret daemon.log)" 0

check_start_fails "a line that is no token" "line 1" --token-file tokens
check_start_fails "an empty token file" "no token" --token-file /dev/null
check_start_fails "a missing token file" "token_file" --token-file nothing

start_daemon
check_equal "loopback needs no warning" "$(grep -c token_file daemon.log)" 0
start_daemon --host 0.0.0.0
check_contains "an open address does" "$(<daemon.log)" warn token_file

for name in server other; do
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost \
        -addext subjectAltName=IP:127.0.0.1 -keyout $name.key -out $name.pem 2>/dev/null
done
start_daemon --tls-cert server.pem --tls-key server.key --max-body 8M
check_match "TLS is announced" "$url" '^https://'
seq 1000000 | head -c 5000000 >large.bin
post_raw 'identity?format=npy' large.bin uint8 5000000 --cacert server.pem
check "5 MB come back over TLS" cmp <(tail -c 5000000 reply.body) large.bin
zeros 9000000
post identity @zeros.bin --cacert server.pem -H 'Expect:'
check_error "a refusal over TLS" 413 too_large
post identity 1 --cacert server.pem -H "Origin: $url"
check_equal "its own page may call over TLS" "$status" 200
post identity 1 --cacert server.pem -H "Origin: ${url/https/http}"
check_error "a plain page is not its own then" 403 forbidden
check "plain HTTP gets no answer" bash -c "! curl -s http://127.0.0.1:$port/healthz"
check "the health check speaks TLS" "$tensord" --port "$port" --tls-cert server.pem --tls-key server.key --health-check
cp server.pem first.pem
cp other.pem server.pem
kill -HUP "$daemon"
check "SIGHUP logs a certificate that does not fit its key" eventually grep -q 'earlier certificate stays' daemon.log
post identity 1 --cacert first.pem
check_equal "and the earlier one stays" "$status" 200
mkfifo held_body
curl -sSv --cacert first.pem -X POST -T - "$url/v1/ops/identity" <held_body >held_reply 2>held_log &
held_call=$!
exec {held}>held_body
eventually grep -qs '^> POST' held_log
cp server.key first.key
cp other.key server.key
kill -HUP "$daemon"
eventually grep -q 'reread tls_cert' daemon.log
post identity 1 --cacert other.pem
check_equal "SIGHUP replaces the certificate" "$status" 200
echo 7 >&"$held"
exec {held}>&-
wait "$held_call"
check_contains "while an open connection goes on" "$(<held_reply)" '"data":7'
mv first.pem server.pem
mv first.key server.key
check_start_fails "another certificate's key" tls_key --tls-cert server.pem --tls-key other.key
check_start_fails "a missing certificate" tls_cert --tls-cert nothing --tls-key server.key

start_daemon --cors-origin https://app.example
request /v1/ops/identity -X OPTIONS -H 'Origin: https://app.example' -H 'Access-Control-Request-Method: POST'
check_equal "a preflight" "$status $(header Access-Control-Allow-Origin)" '204 https://app.example'
check_contains "allows the headers" "$(header Access-Control-Allow-Headers)" Authorization Content-Type Tensor-Dtype
post dilate 1 -H 'Origin: https://app.example'
check_contains "an error exposes its headers" "$(header Access-Control-Expose-Headers)" X-Request-Id Server-Timing Tensor-Shape
post identity 1 -H 'Origin: https://app.example.org'
check_equal "another origin is not allowed" "$status/$(header Access-Control-Allow-Origin)/$(header Vary)" 403//Origin
start_daemon --cors-origin '*'
post identity 1 -H 'Origin: https://any.example'
check_equal "* allows any" "$status $(header Access-Control-Allow-Origin)" '200 *'

finish
