#!/bin/bash
# /metrics.
source "$(dirname "$0")/lib.sh"

start_daemon --max-memory 64M --workers 3
post argwhere '[0,1]'
answer_size=$(wc -c <reply.body)
check_equal "bytes in and out" "$(metric sent_bytes_total) $(metric received_bytes_total)" "$answer_size 5"
post argwhere '[0,1]'
post argwhere '[0,'
post 'dilate?strides=1000000000' '[1,2]'
post 'evil%22%7D%0Aname' 1
request /evil

while read -r name value; do
    check_equal "$name" "$(metric "$name")" "$value"
done <<'END'
requests_total{op="argwhere",status="200"} 2
requests_total{op="argwhere",status="400"} 1
requests_total{op="none",status="404"} 2
refusals_total{reason="too_large"} 1
phase_duration_seconds_count{phase="decode"} 4
phase_duration_seconds_bucket{phase="encode",le="+Inf"} 2
memory_limit_bytes 67108864
memory_used_bytes 0
queue_depth 0
jobs_waiting_for_memory 0
jobs_running 0
workers 3
END
check "connections" eventually metric_is connections 1

# On a busy machine the memory may be gone before the metric is read, so the job is part of each try.
keeps_a_large_result() {
    post 'dilate?strides=1000000&format=raw' '[1,2]'
    (($(metric memory_kept_bytes) >= 8000000))
}
check "a large result's memory is kept for reuse" eventually keeps_a_large_result
check "kept memory goes back to the system" eventually metric_is memory_kept_bytes 0

request /metrics
check_equal "no label comes from a caller" "$(grep -c evil reply.body)" 0
check_equal "every name has the prefix" "$(grep -c -v -e '^tensord_' -e '^# [A-Z]* tensord_' reply.body)" 0
while read -r name; do
    check "the manual explains $name" grep -q "\`${name}[\`{]" "$root/docs/operating.md"
done < <(awk '$2 == "TYPE" { print $3 }' reply.body)
if command -v promtool >/dev/null; then
    check "promtool accepts it" bash -c 'promtool check metrics <reply.body'
else
    skip "promtool accepts it" "promtool is not installed"
fi

finish
