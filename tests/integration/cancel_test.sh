#!/bin/bash
# Deadlines, disconnects and the end of the drain stop jobs, waiting or running, and free their memory.
source "$(dirname "$0")/lib.sh"

check_memory_is_free() {
    check "no memory is held $1" eventually metric_is memory_used_bytes 0
}

start_daemon --workers 1 --max-memory 4G
begin_long_job timeout_ms=20
receive "$socket"
check_error "a running job's deadline" 504 deadline_exceeded "20 ms" timeout_ms
check_memory_is_free "after a deadline"
for text in 0 -5 1.5 soon ''; do
    post "identity?timeout_ms=$text" 1
    check_error "timeout_ms=$text" 400 invalid_argument timeout_ms
done
post 'identity?timeout_ms=99999999999999999999999' 1
check_equal "an enormous timeout_ms" "$status" 200

begin_long_job
running=$socket
eventually metric_is jobs_running 1
check_serving "while a large job has the only worker"
begin_long_job timeout_ms=20
receive "$socket"
check_error "a waiting job's deadline" 504 deadline_exceeded
begin_long_job
eventually metric_is queue_depth 1
exec {socket}>&- {running}>&-
check_refusals disconnect 2
check_refusals deadline 2
check_memory_is_free "after the clients left"
check_equal "they count as 499" "$(metric 'requests_total{op="dilate",status="499"}')" 2

connect
send_head "$socket" identity 2000000
head -c 1000000 /dev/zero >&"$socket"
exec {socket}>&-
eventually metric_is 'requests_total{op="identity",status="499"}' 1
check_memory_is_free "after an abandoned upload"

# A close with unread input resets the connection, here while one of a row of small jobs has a worker.
printf -v busy_request '%s\r\n' 'POST /v1/ops/dilate?strides=20000&dilation_value=0.123456789012 HTTP/1.1' \
    'Host: localhost' 'Content-Length: 9' ''
for _ in {1..40}; do
    connect
    printf '%s' "GET /healthz HTTP/1.1"$'\r\nHost: localhost\r\n\r\n' "$busy_request"'[1.5,2.5]'{,,,} >&"$socket"
    read -rn 1 -u "$socket"
    exec {socket}>&-
done
check_memory_is_free "after clients left their small jobs"
check_serving "after those"

start_daemon --max-memory 4G --job-timeout 20ms
begin_long_job timeout_ms=600000
receive "$socket"
check_error "job_timeout caps timeout_ms" 504 deadline_exceeded job_timeout

start_daemon --workers 1 --max-memory 4G --drain-timeout 0
begin_long_job
running=$socket
begin_long_job
eventually metric_is queue_depth 1
kill -TERM "$daemon"
for socket in "$running" "$socket"; do
    receive "$socket"
    check_error "a job that the drain cuts off" 503 shutting_down drain_timeout
done
await_exit "and the status is still 0"

finish
