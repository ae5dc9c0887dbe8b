#!/bin/bash
# Reloading the folder, by SIGHUP and by polling, while requests run.
# shellcheck disable=SC2016 # A $ in single quotes is a pipeline's reference.
source "$(dirname "$0")/lib.sh"

rows=2000000

# table DIGIT: an .npy file in which every byte is the digit's code, 48 + DIGIT.
table() {
    npy_header "{'descr': '|u1', 'fortran_order': False, 'shape': ($rows,), }"
    head -c $rows /dev/zero | tr '\0' "$1"
}

# write_version FOLDER DIGIT
write_version() {
    mkdir -p "$1/data"
    table "$2" >"$1/data/table.npy"
    echo "v$2" >"$1/label.txt"
    echo '{"arguments":["ids"],"constants":{"table":"data/table.npy"},
           "steps":[{"op":"gather","args":{"x":"$table","indices":"$ids"}}]}' >"$1/lookup.json"
    echo '{"arguments":["ids"],"constants":{"table":"data/table.npy","label":"label.txt"},
           "steps":[{"name":"rows","pipeline":"lookup","args":{"ids":"$ids"}},
                    {"name":"own","op":"gather","args":{"x":"$table","indices":"$ids"}}],
           "results":{"rows":"$rows","own":"$own","label":"$label"}}' >"$1/outer.json"
}

ids="[0,$((rows / 2)),$((rows - 1))]"
# Each reply as its distinct table values, less 48, and its label.
summary='"\(.rows.data + .own.data | unique | map(. - 48) | join("+")) \(.label.data | join("+"))"'

serves() {
    [[ $(curl -sS -d "$ids" "$url/v1/ops/outer" | jq -r "$summary") == "$1" ]]
}

reloads() {
    metric "reloads_total{outcome=\"$1\"}"
}

has_more() {
    (($(reloads "$1") > $2))
}

bytes_read() {
    awk '$1 == "rchar:" { print $2 }' "/proc/$daemon/io"
}

# hang_up OUTCOME
hang_up() {
    local before
    before=$(reloads "$1")
    kill -HUP "$daemon"
    eventually has_more "$1" "$before"
}

start_load() {
    rm -f enough
    callers=()
    for caller in 1 2; do
        until [[ -e enough || ! -d $scratch ]]; do
            curl -sS -d "$ids" "$url/v1/ops/outer?timeout_ms=[60001-60050]" 2>&1
            sleep 0.01
        done >"replies.$caller" &
        callers+=($!)
    done
}

# await_version SUMMARY: until the callers have had a reply of that version.
await_version() {
    eventually serves "$1"
    eventually grep -q "\[$((48 + ${1%% *})),.*\"${1#* }\"" replies.1
}

# check_load NAME SUMMARY...: an error or a torn reply would show as another summary.
check_load() {
    touch enough
    wait "${callers[@]}"
    check_equal "$1" "$(jq -r "$summary" replies.* 2>&1 | sort -u)" "$(printf '%s\n' "${@:2}")"
}

write_version folder 1
start_daemon --pipelines folder --log-level warn
start_load
await_version '1 v1'
for version in 2 3; do
    write_version folder $version
    check "without polling, a rewritten file changes nothing" serves "$((version - 1)) v$((version - 1))"
    hang_up 'done'
    await_version "$version v$version"
done
table 4 | head -c 1000 >folder/data/table.npy
hang_up failed
eventually grep -q 'earlier version stays' daemon.log
check_contains "a bad reload names the file" "$(<daemon.log)" 'lookup.json' 'data/table.npy' 'earlier version stays'
check_equal "and shows in a gauge" "$(metric last_reload_failed)" 1
check "while the earlier version goes on" serves '3 v3'
write_version folder 4
hang_up 'done'
await_version '4 v4'
check_equal "a good one clears the gauge" "$(metric last_reload_failed)" 0
check_load "under SIGHUP, no request fails and each reply is of one version" '1 v1' '2 v2' '3 v3' '4 v4'

connect
send_head "$socket" lookup 3
eventually has_read_everything
request /v1/ops
request /openapi.json
mv folder/lookup.json folder/find.json
rm folder/outer.json
table 5 >folder/data/table.npy
hang_up 'done'
post lookup '[0]'
check_error "a removed pipeline is gone" 404 not_found
check_match "its version is held for a request that has begun" "$(metric memory_used_bytes)" '^[0-9]{7}$'
printf '[0]' >&"$socket"
receive "$socket"
check_equal "which ends on that version" "$status $(jq -c '.[].data' reply.body)" '200 [52]'
check "and frees it" eventually metric_is memory_used_bytes 0
check_equal "its counter stays" "$(metric 'requests_total{op="lookup",status="200"}')" 1
request /v1/ops
check_equal "the list follows" "$(jq -c '[.ops[].name | select(IN("find", "lookup"))]' reply.body)" '["find"]'
request /openapi.json
check "and so does OpenAPI" jq -e '.paths | has("/v1/ops/find") and (has("/v1/ops/lookup") | not)' reply.body

write_version polled 1
start_daemon --pipelines polled --pipelines-poll 10ms --log-level warn
start_load
await_version '1 v1'
# Between its blocks the file is whole and valid, and holds two versions.
for version in 2 3; do
    table $version >next.npy
    dd if=next.npy of=polled/data/table.npy conv=notrunc bs=512 status=none
    await_version "$version v1"
done
if [[ $(stat -fc %T .) =~ ^(ext2/ext3|xfs|btrfs|tmpfs|overlayfs)$ ]]; then
    before=$(reloads postponed)
    exec {writer}>polled/label.txt
    printf v >&"$writer"
    check "a file whose writer pauses is tried again" eventually has_more postponed $((before + 1))
    echo 2 >&"$writer"
    exec {writer}>&-
    await_version '3 v2'

    before=$(reloads postponed) read_before=$(bytes_read)
    exec {writer}>>polled/data/table.npy
    touch polled/data/table.npy
    eventually has_more postponed $((before + 2))
    check "and is not read in the meantime" test $(($(bytes_read) - read_before)) -lt $rows
    exec {writer}>&-
else
    skip "a file whose writer pauses is tried again" "this file system does not show writers"
    echo v2 >polled/label.txt
fi
await_version '3 v2'
mv polled/label.txt label.away
eventually metric_is last_reload_failed 1
before=$(reloads failed)
sleep 0.3
check_equal "a bad folder is reported once" "$(reloads failed)" "$before"
echo v3 >polled/label.txt
await_version '3 v3'
check_load "under polling, with files rewritten in place" '1 v1' '2 v1' '3 v1' '3 v2' '3 v3'
cp polled/lookup.json polled/added.json
check "a new file is noticed" eventually curl -fso /dev/null "$url/v1/ops/added"

# A Kubernetes volume: each name is a link through ..data, which is swapped in one step.
for version in 1 2 3; do
    write_version "volume/..v$version" $version
done
ln -s ..v1 volume/..data
ln -s ..data/{data,label.txt,lookup.json,outer.json} volume/
start_daemon --pipelines volume --pipelines-poll 10ms --log-level warn
start_load
await_version '1 v1'
for version in 2 3; do
    ln -s "..v$version" volume/..next
    mv -T volume/..next volume/..data
    rm -r "volume/..v$((version - 1))"
    await_version "$version v$version"
done
check_load "under swapped links" '1 v1' '2 v2' '3 v3'

# The stop must not wait for a reload that waits for memory.
start_daemon --pipelines folder --max-memory 16M --memory-wait 1h --drain-timeout 0
connect
send_head "$socket" identity 13000000
head -c 12900000 /dev/zero >&"$socket"
eventually has_read_everything
table 6 >folder/data/table.npy
kill -HUP "$daemon"
sleep 0.5
check_equal "a reload waits for the memory that an upload holds" "$(reloads 'done') $(reloads failed)" '0 0'

finish
