#!/bin/bash
# The client for the model server: its settings, what it sends, and each way in which the server can fail it.
# shellcheck disable=SC2016 # A $ in a definition is a reference.
source "$(dirname "$0")/lib.sh"

# The mock appends, so that emptying its log starts a fresh one.
: >mock.log
"$(dirname "$tensord")/mock_model_server" >>mock.log &
servers=($!)
trap 'kill -KILL "${servers[@]}" 2>/dev/null; clean_up' EXIT
disown
eventually grep -q '^port' mock.log
mock_url=http://127.0.0.1:$(sed -n 's/^port //p' mock.log)
good='{"y":{"dtype":"int8","shape":[1],"data":[7]}}'

# MODEL|STATUS|CODE|FRAGMENT
faults='busy|503|overloaded|answered 429: the queue is full
loading|503|overloaded|answered 503: still loading
broken|502|upstream_failed|answered 500: the GPU is gone
page|502|upstream_failed|answered 502: <html>no
redirect|502|upstream_failed|answered 307
empty|502|upstream_failed|answered 200, but
not_json|502|upstream_failed|answered 200, but
no_output|502|upstream_failed|0 outputs
long_json|502|upstream_failed|9999
huge_json|502|upstream_failed|is not one number
two_jsons|502|upstream_failed|is not one number
short_data|502|upstream_failed|99
silent|502|upstream_failed|broke off
reset|502|upstream_failed|broke off
garbage|502|upstream_failed|not valid HTTP
negative|502|upstream_failed|not valid HTTP
cut_head|502|upstream_failed|model server
cut_body|502|upstream_failed|broke off
cut_chunk|502|upstream_failed|broke off
bad_chunk|502|upstream_failed|broke off
huge|502|upstream_failed|1000000000000000 bytes, but max_body is 8388608
endless|502|upstream_failed|but max_body is 8388608'

mkdir pipelines
for model in $(cut -d '|' -f 1 <<<"$faults") good no_boxes cookie interim until_close chunks stale brief slow stalls early identity; do
    echo '{"arguments":["x"],"steps":[{"name":"net","model":"'"$model"'","args":{"x":"$x"}}]}' >"pipelines/ask_$model.json"
done
echo '{"steps":[{"model":"a b?d#é","version":"1%2","args":{"x":1}}]}' >pipelines/odd_name.json
echo '{"steps":[{"model":"good","args":{"x":1}},{"model":"loading","args":{"x":1}}]}' >pipelines/both.json

# mock_counts LINE COUNT
mock_counts() {
    [[ $(grep -cxF -- "$1" mock.log) == "$2" ]]
}

check_freed() {
    check "$1: all memory is returned" eventually metric_is memory_used_bytes 0
}

# begin_call MODEL: on a new `socket`.
begin_call() {
    connect
    send_head "$socket" "ask_$1" 1
    printf 1 >&"$socket"
}

# check_start_fails FRAGMENT FLAG...
check_start_fails() {
    local output
    output=$(timeout 20 "$tensord" --port 0 "${@:2}" 2>&1)
    check_contains "no start with ${*:2}" "status $? ${output/*hunter2*/the secret shows}" 'status 2' "$1"
}

printf 'one\ntwo\n' >two_tokens
printf 'hunter2 x\n' >bad_token
for bad in ftp://127.0.0.1 127.0.0.1:1 http:// http:///v2 'http://127.0.0.1/?key=hunter2' 'http://127.0.0.1/a b'; do
    check_start_fails 'must be an http or https URL' --upstream "$bad"
done
check_start_fails 'upstream is no URL' --upstream http://127.0.0.1:99999
check_start_fails 'no user or password' --upstream http://me:hunter2@127.0.0.1 --print-config
check_start_fails 'upstream is not' --upstream-token-file two_tokens
check_start_fails 'upstream_token_file: cannot read' --upstream "$mock_url" --upstream-token-file nothing
check_start_fails 'more than one token' --upstream "$mock_url" --upstream-token-file two_tokens
check_start_fails 'line 1 of bad_token' --upstream "$mock_url" --upstream-token-file bad_token
check_start_fails 'no https URL' --upstream "$mock_url" --upstream-ca two_tokens
check_start_fails 'upstream_ca: cannot read' --upstream "${mock_url/http/https}" --upstream-ca nothing
check_start_fails 'upstream_ca: cannot read' --upstream "${mock_url/http/https}" --upstream-ca two_tokens

# The mock is the proxy too. As such it would be sent a whole URL in place of the path.
printf '\xEF\xBB\xBFfirst\r\n' >token
no_proxy='' NO_PROXY='' http_proxy=$mock_url ALL_PROXY=$mock_url \
    start_daemon --pipelines pipelines --upstream "$mock_url/base/" --upstream-token-file token --max-body 8M
check "the start opens no connection" mock_counts connected 0
post ask_cookie 1
: >mock.log
post ask_good 1 -H 'Authorization: Bearer mine' -H 'Cookie: a=b' -H 'X-Other: 1' -H 'X-Request-Id: r 1' \
    -H 'traceparent: 00-ab-cd-01' -H 'tracestate: a=1,b=2' --compressed
check_reply "a good reply" "$good"
check_equal "exactly this is sent, on the kept connection" "$(sed -E 's/(Length:|tensord\/).*/\1/' mock.log)" \
    "POST /base/v2/models/good/infer HTTP/1.1
Host: ${mock_url#*//}
User-Agent: tensord/
Accept: */*
X-Request-Id: r 1
traceparent: 00-ab-cd-01
tracestate: a=1,b=2
Authorization: Bearer first
Content-Type: application/octet-stream
Inference-Header-Content-Length:
Content-Length:"

echo second >token
kill -HUP "$daemon"
eventually grep -q 'reread upstream_token_file' daemon.log
: >mock.log
post odd_name '' -H $'traceparent: a\x01b' -H "tracestate: $(repeat 513 a)"
check "SIGHUP rereads the token" mock_counts 'Authorization: Bearer second' 1
check "names are escaped" mock_counts 'POST /base/v2/models/a%20b%3Fd%23%C3%A9/versions/1%252/infer HTTP/1.1' 1
check_equal "unfit trace headers are left out" "$status $(grep -c ^trace mock.log)" '200 0'

for model in interim until_close chunks; do
    post "ask_$model" 1
    check_reply "a reply of the kind $model" "$good"
done

post ask_no_boxes 1
check_reply "an empty binary output, as Triton sends it" '{"y":{"dtype":"float32","shape":[0,4],"data":[]}}'

while IFS='|' read -r model expected code fragment; do
    post "ask_$model" 1
    check_error "$model" "$expected" "$code" 'step "net"' "$fragment"
    [[ $expected != 503 ]] || check_equal "$model: Retry-After" "$(header Retry-After)" 1
    check_freed "$model"
done <<<"$faults"
check_equal "no redirect is followed" "$(grep -c elsewhere mock.log)" 0

head -c 6000000 /dev/urandom >random.bin
post ask_good 1
: >mock.log
post_raw ask_stale random.bin uint8 6000000
check "a kept connection that closes: the whole tensor goes again" cmp reply.body random.bin
check_equal "on one new connection, with no Expect" "$(grep -c ^connected mock.log) $(grep -ci ^expect mock.log)" '1 0'
post_raw ask_early random.bin uint8 6000000
check_error "a refusal before the upload ends" 502 upstream_failed 'answered 413: too much'

# These calls overlap, so each has a connection of its own, which is kept afterwards.
callers=()
for _ in 1 2 3 4 5 6; do
    curl -s -o /dev/null -d 1 "$url/v1/ops/ask_brief" &
    callers+=($!)
done
wait "${callers[@]}"
: >mock.log
post ask_silent 1
check_error "a server that closes every kept connection" 502 upstream_failed 'broke off'
check "it gets the call twice and no more" mock_counts 'POST /base/v2/models/silent/infer HTTP/1.1' 2

for model in slow stalls; do
    : >mock.log
    begin_call $model
    eventually mock_counts holding 1
    check "$model: the call is on the budget" test "$(metric memory_used_bytes)" -ge 65536
    exec {socket}>&-
    check "$model: a disconnect drops the call" eventually mock_counts dropped 1
    post "ask_$model?timeout_ms=200" 1
    check_error "$model: the deadline" 504 deadline_exceeded
    check "$model: it drops the call" eventually mock_counts dropped "$(grep -c ^holding mock.log)"
    check_freed $model
done

: >mock.log
request /v2/models/ask_good/ready
check_reply "a pipeline whose model is ready" '{"name":"ask_good","ready":true}'
check "the model was asked" mock_counts 'GET /base/v2/models/good/ready HTTP/1.1' 1
request /v2/models/both/versions/1/ready
check_error "its second model is not ready" 503 overloaded 'the model "loading" is not ready' 'answered 503'
request /v2/models/ask_garbage/ready
check_error "its server is no HTTP server" 503 overloaded 'is not ready' 'not valid HTTP'
request '/v2/models/ask_slow/ready?timeout_ms=100'
check_error "a deadline ends the question" 504 deadline_exceeded
post ask_good 1
check_reply "after all faults, a call still works" "$good"
check_freed "after all faults"

# Under the usual soft limit on open files, which the daemon must raise for two sockets a call.
usual_limit=$(ulimit -Sn)
ulimit -Sn 600
start_daemon --pipelines pipelines --upstream "${mock_url/127.0.0.1/localhost}" --max-connections 510
ulimit -Sn "$usual_limit"
: >mock.log
sockets=()
for _ in {1..500}; do
    begin_call slow
    sockets+=("$socket")
done
check "500 calls wait at once" eventually mock_counts holding 500
check_serving "beside them"
kill -TERM "$daemon"
eventually grep -q draining daemon.log
touch release
answered=0
for socket in "${sockets[@]}"; do
    read -r -N 12 -u "$socket" line
    [[ $line != 'HTTP/1.1 200' ]] || answered=$((answered + 1))
    exec {socket}>&-
done
check_equal "the drain lets them all finish" $answered 500
await_exit "and then the daemon exits"
rm release

start_daemon --pipelines pipelines --upstream "$mock_url" --drain-timeout 50ms --max-memory 2M
post ask_endless 1
check_error "a reply beyond max_memory" 502 upstream_failed 'does not fit' max_memory
check_freed "a reply beyond max_memory"
: >mock.log
begin_call stalls
eventually mock_counts holding 1
stop_daemon
receive "$socket"
check_error "the drain's end drops a call in mid-reply" 503 shutting_down

# From here on, a second tensord is the model server.
for name in server other; do
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$name" \
        -addext subjectAltName=IP:127.0.0.1 -keyout $name.key -out $name.pem 2>/dev/null
done
start_daemon --tls-cert server.pem --tls-key server.key --token-file token
servers+=("$daemon")
disown
tls_url=$url daemon=''
mv daemon.log model_server.log

# check_distrusts NAME FRAGMENT FLAG...: twice, since a refused connection must not be used again.
check_distrusts() {
    start_daemon --pipelines pipelines --upstream-token-file token "${@:3}"
    for _ in 1 2; do
        post ask_identity 1
        check_error "$1" 502 upstream_failed "$2"
    done
    request /v2/models/ask_identity/ready
    check_error "$1: not ready" 503 overloaded "$2"
}
check_distrusts "another authority" 'not from a trusted authority' --upstream "$tls_url" --upstream-ca other.pem
check_distrusts "another host" 'for another host' --upstream "${tls_url/127.0.0.1/localhost}" --upstream-ca server.pem
if [[ -s /etc/ssl/certs/ca-certificates.crt ]]; then
    check_distrusts "the system's authorities" 'not from a trusted authority' --upstream "$tls_url"
else
    skip "the system's authorities" "ca-certificates is not installed"
fi

cat other.pem server.pem >both.pem
start_daemon --pipelines pipelines --upstream "$tls_url" --upstream-ca both.pem --upstream-token-file token
for _ in 1 2; do
    post_raw ask_identity random.bin uint8 6000000
    check "a tensor goes there and back over TLS" cmp reply.body random.bin
done
eventually grep -q bytes_in=6000 model_server.log
check_equal "no request went to a server that was not trusted" "$(grep ' request ' model_server.log | grep -vc bytes_in=6000)" 0
kill -KILL "${servers[1]}"
eventually eval '! kill -0 "${servers[1]}" 2>/dev/null'
unset 'servers[1]'
post ask_identity 1
check_error "a server that has died" 503 overloaded unreachable 'Connection refused'
check_freed "over TLS"

finish
