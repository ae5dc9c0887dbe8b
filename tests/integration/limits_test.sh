#!/bin/bash
# max_body, max_memory and max_queue.
source "$(dirname "$0")/lib.sh"

start_daemon --max-body 64K
zeros 65536
post_raw identity zeros.bin uint8 65536
check "a body of exactly max_body" cmp reply.body zeros.bin
zeros 65537
post_raw identity zeros.bin uint8 65537
check_error "one byte more" 413 too_large max_body 65537
post_raw identity zeros.bin uint8 65537 -H 'Transfer-Encoding: chunked'
check_error "one byte more, chunked" 413 too_large max_body
connect
send_head "$socket" identity 1000000000000000 'Expect: 100-continue'
receive "$socket"
check_error "an enormous Content-Length is refused before the upload" 413 too_large max_body
check_serving "after max_body"

start_daemon --max-memory 32M
post 'dilate?strides=5000000&format=raw' '[1,2]'
check_error "a result beyond max_memory" 413 too_large max_memory
post identity '{"shape":[20000000,0],"data":[]}'
check_error "a reply beyond max_memory" 413 too_large max_memory
zeros 40000000
post_raw identity zeros.bin uint8 40000000
check_error "a body beyond max_memory" 413 too_large max_memory
statuses=''
for stride in {2000001..2000010}; do
    post "dilate?strides=$stride&format=raw" '[1,2]'
    statuses+="$status:$(($(wc -c <reply.body) / 8 - stride)) "
done
check_equal "each job returns its memory" "$statuses" "$(repeat 10 '200:1 ')"

# hold_memory: an upload that lacks its last byte holds 30 MB for as long as the test likes.
hold_memory() {
    connect
    send_head "$socket" argwhere 30000001 'Tensor-Dtype: uint8' 'Tensor-Shape: 30000001' 'Accept: application/json'
    head -c 30000000 /dev/zero >&"$socket"
    eventually has_read_everything
}

release_memory() {
    printf 1 >&"$socket"
    receive "$socket"
    check_equal "the upload that held the memory is served" "$status" 200
}

# in_background NAME CURL_ARGUMENT...: the status goes to NAME.status.
in_background() {
    curl -s -o "$1.body" -w '%{http_code}' "${@:2}" >"$1.status" &
    clients+=($!)
}

raw_zeros=(--data-binary @zeros.bin -H 'Tensor-Dtype: uint8' -H 'Tensor-Shape: 40000000')
start_daemon --max-memory 64M --memory-wait 1m
hold_memory
clients=()
in_background job -d '[1,2]' "$url/v1/ops/dilate?strides=5000000&format=raw"
in_background invited "${raw_zeros[@]}" "$url/v1/ops/identity"
in_background uninvited "${raw_zeros[@]}" -H 'Expect:' "$url/v1/ops/identity"
check "a job and two uploads wait for memory" eventually metric_is jobs_waiting_for_memory 3
check_serving "while they wait"
head -c 100000 /dev/zero >modest.bin
post_raw identity modest.bin uint8 100000
check "a modest upload passes them" cmp reply.body modest.bin
release_memory
wait "${clients[@]}"
check_equal "then all that waited are served" "$(cat {job,invited,uninvited}.status)" 200200200
check "a paused upload loses no byte" cmp uninvited.body zeros.bin

silent=()
for _ in {1..20}; do
    connect
    silent+=("$socket")
    send_head "$socket" identity 60000000
    head -c 20000 /dev/zero >&"$socket"
done
post_raw identity zeros.bin uint8 40000000
check "silent uploads do not hold the budget" cmp reply.body zeros.bin
for socket in "${silent[@]}"; do
    exec {socket}>&-
done

start_daemon --max-memory 64M --memory-wait 50ms
hold_memory
post 'dilate?strides=5000000&format=raw' '[1,2]'
check_error "a job that waits for longer than memory_wait" 503 overloaded max_memory
check_match "it has Retry-After" "$(header Retry-After)" '^[0-9]+$'
for framing in 'Expect: 100-continue' 'Expect:' 'Transfer-Encoding: chunked'; do
    post_raw identity zeros.bin uint8 40000000 -H "$framing"
    check_error "an upload that waits for longer, with $framing" 503 overloaded max_memory
done
check_refusals memory 4
release_memory

start_daemon --max-memory 64M --memory-wait 1m --drain-timeout 0
hold_memory
clients=()
in_background cut "${raw_zeros[@]}" "$url/v1/ops/identity"
eventually metric_is jobs_waiting_for_memory 1
stop_daemon
wait "${clients[@]}"
check_contains "the drain ends a wait for memory" "$(<cut.body)" shutting_down

# Six large uploads get their last byte while the daemon is paused, so that it finds them whole all at once.
start_daemon --workers 1 --max-queue 2
sockets=()
for _ in {1..6}; do
    connect
    sockets+=("$socket")
    send_head "$socket" argwhere 4000001 'Tensor-Dtype: uint8' 'Tensor-Shape: 4000001' 'Accept: application/json'
    head -c 4000000 /dev/zero >&"$socket"
done
eventually has_read_everything
kill -STOP "$daemon"
eventually grep -q '^State:.T' "/proc/$daemon/status"
for socket in "${sockets[@]}"; do
    printf 1 >&"$socket"
done
kill -CONT "$daemon"
served=0
for socket in "${sockets[@]}"; do
    receive "$socket"
    if [[ $status == 200 ]]; then
        served=$((served + 1))
        check_reply "a queued job's answer" '{"indices":{"dtype":"int32","shape":[1,1],"data":[[4000000]]}}'
    else
        check_error "a job beyond max_queue" 503 overloaded max_queue
        check_match "it has Retry-After" "$(header Retry-After)" '^[0-9]+$'
    fi
done
check_equal "one job runs, two wait and the rest are refused" $served 3
check_serving "after max_queue"

start_daemon --max-queue 0
check_serving "with no queue, while a worker is free"

finish
