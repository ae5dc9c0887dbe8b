#!/bin/bash
# The log, and stopping on a signal.
source "$(dirname "$0")/lib.sh"

start_daemon
check_match "it says where it listens" "$(<daemon.log)" 'listening on http://127\.0\.0\.1:[1-9][0-9]*'
post argwhere '[1]' -H 'X-Request-Id: first-id'
request '/x%0Aforged%20line' -H 'X-Request-Id: second-id'
stop_daemon
check_contains "info logs a job" "$(grep first-id daemon.log)" POST /v1/ops/argwhere 200
check_contains "info logs a refusal" "$(grep second-id daemon.log)" GET 404
check_equal "a path cannot start a line of the log" "$(grep -c '^forged' daemon.log)" 0

# Sends a value that each error quotes: in a body, in a query, and to /v2.
send_private_values() {
    post identity '{"dtype":"uint8","data":[31415926535]}'
    check_error "the caller is told the value" 400 malformed_body 31415926535
    post 'gather?indices=31415926535' '[1]'
    request /v2/models/identity/infer -d '{"inputs":[{"name":"x","datatype":"UINT8","shape":[1],"data":[31415926535]}]}'
    stop_daemon
}
start_daemon
send_private_values
check_equal "info logs an error's code, and no value" "$(grep -c ' code=' daemon.log) $(grep -c 31415926535 daemon.log)" "3 0"
start_daemon --log-level debug
send_private_values
check_equal "debug logs its text" "$(grep -c ' error=.*31415926535' daemon.log)" 3

start_daemon --log-level warn
post argwhere '[1]'
stop_daemon
check_equal "warn logs no request" "$(grep -c argwhere daemon.log)" 0

start_daemon --log-format json
post argwhere '[1]' -H 'X-Request-Id: json"id'
request '/%22%5C%ff%0A'
stop_daemon
check_equal "json is one object a line" "$(jq -R 'fromjson | type' daemon.log 2>&1 | sort -u)" '"object"'
check_contains "json logs a job" "$(grep argwhere daemon.log)" '"json\"id"' 200

for signal in INT TERM; do
    start_daemon
    connect
    idle=$socket
    connect
    send_head "$socket" identity 3
    printf 12 >&"$socket"
    eventually has_read_everything
    kill -$signal "$daemon"
    request /readyz --max-time 1
    check_match "SIG$signal ends readiness" "$status" '503$|000$'
    printf 3 >&"$socket"
    receive "$socket"
    check_reply "SIG$signal lets an upload finish" '{"x":{"dtype":"int64","shape":[],"data":123}}'
    await_exit "SIG$signal stops the daemon with 0, despite an idle connection"
    exec {idle}>&-
done

has_begun_to_reply() {
    read -r -t 0 <&"$socket"
}

is_draining() {
    request /readyz
    [[ $status == 503 ]]
}

start_daemon --drain-delay 10m
kill -TERM "$daemon"
eventually is_draining
check_error "/readyz during drain_delay" 503 shutting_down
check_serving "during drain_delay"
check_equal "and clients are asked to reconnect" "$(header Connection)" close
kill -TERM "$daemon"
wait "$daemon"
check_equal "a second signal stops at once" $? 143
daemon=''

start_daemon
connect
send_head "$socket" 'dilate?strides=4000000&format=raw' 5
printf '[1,2]' >&"$socket"
eventually has_begun_to_reply
kill -TERM "$daemon"
eventually grep -q draining daemon.log
check_equal "a reply that has begun is sent whole" "$(sed '1,/^\r$/d' <&"$socket" | wc -c)" 32000008
await_exit "before the daemon exits"

# With no log to tell the port, the daemon takes the one that the last daemon has left.
for closing in '<&-' '>&-' '2>&-' '<&- >&- 2>&-'; do
    bash -c "exec \"\$@\" $closing" - "$tensord" --port "$port" 2>daemon.log &
    daemon=$!
    eventually curl -sf -o /dev/null "$url/healthz"
    check_serving "with $closing"
    kill -TERM "$daemon"
    await_exit "SIGTERM stops it with 0 after $closing"
done
check "output to a closed stream is still an error" bash -c "! ${tensord@Q} --print-config >&-"

# The log's reader takes the first line, and then stalls or leaves.
for reader in stalled closed; do
    mkfifo $reader
    "$tensord" --port 0 2>$reader &
    daemon=$!
    exec {log}<$reader
    read -r _ _ url <&"$log"
    [[ $reader == stalled ]] || exec {log}<&-
    curl -s "$url/$(repeat 1000 x)[1-1500]" >/dev/null
    check_serving "with a $reader log"
    [[ $reader == closed ]] || check_match "lost lines are counted" "$(metric log_dropped_lines_total)" '^[1-9]'
    stop_daemon
done

finish
