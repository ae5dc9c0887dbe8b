#!/bin/bash
# What the daemon makes of HTTP itself: headers, connections and uploads.
source "$(dirname "$0")/lib.sh"

start_daemon
answer='{"indices":{"dtype":"int32","shape":[1,1],"data":[[1]]}}'

post argwhere '[0,1]'
check_equal "a JSON reply's type" "$(header Content-Type)" application/json
check "a JSON reply ends in one newline" cmp reply.body <(echo "$answer")
time='dur=[0-9]+(\.[0-9]+)?'
check_match "Server-Timing" "$(header Server-Timing)" "^queue;$time, ?decode;$time, ?compute;$time, ?encode;$time\$"
first_id=$(header X-Request-Id)
post dilate '[0,1]'
check_contains "a failed job has Server-Timing" "$(header Server-Timing)" queue decode compute encode
check "each request gets an id of its own" test -n "$first_id" -a "$first_id" != "$(header X-Request-Id)"

for path in /healthz /v1/ops /nowhere; do
    request $path -H 'X-Request-Id: trace-17'
    check_equal "$path returns the caller's id" "$(header X-Request-Id)" trace-17
done
post argwhere '[0,1]' -H 'x-request-id: trace-18'
check_equal "a job returns the caller's id" "$(header X-Request-Id)" trace-18
request /healthz -H "X-Request-Id: $(repeat 1000 z)"
check_match "a long id is replaced" "$(header X-Request-Id)" '^[^z]+$'
request /healthz -H $'X-Request-Id: a\x1b[2Jb'
check_match "an unprintable id is replaced" "$(header X-Request-Id)" '^[[:alnum:]-]+$'

check_equal "one connection serves jobs, failed jobs and other routes" \
    "$(curl -s -d '[0,1]' -w '%{http_code}:%{num_connects} ' -o 1.json "$url/v1/ops/argwhere" \
        -o 2.json "$url/v1/ops/dilate" -o 3.json "$url/v1/ops/argwhere" \
        --next -s -w '%{http_code}:%{num_connects} ' -o 4.json "$url/healthz" -o 5.json "$url/v1/ops")" \
    '200:1 400:0 200:0 200:0 200:0 '

connect
printf 'POST /v1/ops/identity HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\n7' >&"$socket"
send_head "$socket" identity 1
printf 8 >&"$socket"
receive "$socket"
check_match "pipelined requests are answered in order" "$reply" '"data":7.*"data":8'

post "identity?$(printf 'k%d=1&' {1..2000})timeout%5Fms=9000" ''
check_equal "a query of 2000 keys" "$status $(jq length reply.body)" '200 2000'
post argwhere '[0,1]' -H "Cookie: a=$(repeat 28000 x)"
check_reply "a cookie of 28 kB" "$answer"
post argwhere '[0,1]' -H "Cookie: $(repeat 3000 'a=b; ')"
check_reply "3000 cookies" "$answer"
for size in {30000..33000..100}; do
    post argwhere '[0,1]' -H "X-Padding: $(repeat "$size" x)"
    echo "$status"
done >statuses
check_equal "headers of any size get a reply" "$(uniq statuses | xargs)" '200 431'
post argwhere '[0,1]' --request-target 'http://user:secret@example.com:80/v1/ops/argwhere?results=indices'
check_reply "a target in absolute form" "$answer"
request / --request-target 'http://example.com'
check_equal "and one with no path" "$status" 200

post argwhere '[0,1]' --http1.0
check_reply "HTTP/1.0" "$answer"

post argwhere '[0,1]' -H 'Transfer-Encoding: chunked'
check_reply "a chunked upload" "$answer"
seq 1000000 | head -c 5000000 >large.bin
post_raw identity large.bin uint8 5000000 -H 'Transfer-Encoding: chunked'
check "a chunked upload of 5 MB comes back whole" cmp reply.body large.bin

post argwhere '[0,1]' -H 'Expect: 100-continue' --expect100-timeout 30
check_equal "Expect: 100-continue" "$(grep -o '^HTTP/1.1 ...' reply.headers | xargs) $reply" \
    "HTTP/1.1 100 HTTP/1.1 200 $answer"
post nothing @large.bin -H 'Expect: 100-continue' --expect100-timeout 30
check_equal "a doomed upload is not invited" "$(grep -o '^HTTP/1.1 ...' reply.headers)" 'HTTP/1.1 404'

connect
send_head "$socket" argwhere 5
printf '[0,' >&"$socket"
post argwhere '[0,1]'
check_reply "a stalled upload does not hold up others" "$answer"
printf '1]' >&"$socket"
receive "$socket"
check_reply "and is answered once it is whole" "$answer"

connect
send_head "$socket" argwhere 1000000
printf '[0,' >&"$socket"
exec {socket}>&-
connect
printf 'this is not HTTP\r\n\r\n' >&"$socket"
exec {socket}>&-
post argwhere '[0,1]'
check_reply "serving goes on after an abandoned upload and a broken request line" "$answer"

for number in {1..200}; do
    printf 'url = "%s/v1/ops/identity?x=%d"\noutput = "parallel.%d"\n' "$url" "$number" "$number"
done | curl -s -X POST --parallel --parallel-immediate --parallel-max 32 --config - 2>/dev/null
check_equal "200 requests on 32 connections each get their own reply" \
    "$(jq .x.data parallel.{1..200} | xargs)" "$(echo {1..200})"

finish
