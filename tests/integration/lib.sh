# shellcheck shell=bash
# Sourced by each *_test.sh, which then runs in a scratch folder and prints TAP.
set -uo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
tensord=$(realpath -m "${TENSORD:-$root/build/tensord}")
scratch=$(mktemp -d)
cd "$scratch" || exit 1

# Nothing of the caller's may configure the daemon or curl.
unset "${!TENSORD_@}"
export LC_ALL=C no_proxy='*' NO_PROXY='*' CURL_HOME=$scratch
echo 'max-time = 60' >.curlrc

checks=0 failures=0 max_attempts=1500 daemon='' url='' port='' status='' reply=''

pass() {
    echo "ok $((++checks)) - ${1//[$'\r\n#']/ }"
}

# fail NAME DETAIL...
fail() {
    failures=$((failures + 1))
    echo "not ok $((++checks)) - ${1//[$'\r\n#']/ }"
    printf '%s\n' "${@:2}" | cut -c1-600 | head -n 60 | sed 's/^/#   /'
}

skip() {
    echo "ok $((++checks)) - $1 # SKIP $2"
}

# check NAME COMMAND...
check() {
    local output
    if output=$("${@:2}" 2>&1); then pass "$1"; else fail "$1" "failed: ${*:2}" "$output"; fi
}

# check_equal NAME ACTUAL EXPECTED
check_equal() {
    if [[ $2 == "$3" ]]; then pass "$1"; else fail "$1" "got:      $2" "expected: $3"; fi
}

# check_match NAME ACTUAL REGEX
check_match() {
    if [[ $2 =~ $3 ]]; then pass "$1"; else fail "$1" "got:      $2" "to match: $3"; fi
}

# check_contains NAME ACTUAL FRAGMENT...
check_contains() {
    local fragment
    for fragment in "${@:3}"; do
        if [[ $2 != *"$fragment"* ]]; then
            fail "$1" "got:     $2" "missing: $fragment"
            return
        fi
    done
    pass "$1"
}

# Repeats a command until it succeeds, for up to about 30 seconds. Giving up fails the test, whatever the caller
# does with the status. It is noted in a file for `finish`, since a subshell cannot count a failure.
eventually() {
    local attempt
    for ((attempt = 0; attempt < max_attempts; attempt++)); do
        "$@" && return
        sleep 0.02
    done
    echo "${BASH_SOURCE[-1]##*/}:${BASH_LINENO[-2]}: gave up waiting for: $*" | tee -a "$scratch/vain_waits" >&2
    return 1
}

has_exited() {
    ! kill -0 "$daemon" 2>/dev/null
}

has_started_or_exited() {
    grep -q 'listening on http' daemon.log || has_exited
}

# start_daemon FLAG...: stops the one before, and sets url and port. Its standard error is in daemon.log.
start_daemon() {
    stop_daemon
    : >daemon.log
    "$tensord" --port 0 "$@" 2>>daemon.log &
    daemon=$!
    eventually has_started_or_exited
    url=$(sed -n 's/.*listening on \(http[^ "]*\).*/\1/p' daemon.log)
    port=${url##*:}
    if [[ -z $url ]]; then
        fail "the daemon starts with: $*" "$(<daemon.log)"
        exit 1
    fi
}

# await_exit NAME: the status must be 0, which a sanitizer's report of a leak would spoil.
await_exit() {
    eventually has_exited || kill -KILL "$daemon"
    if wait "$daemon"; then pass "$1"; else fail "$1" "exit status $?" "$(tail -n 55 daemon.log)"; fi
    daemon=''
}

stop_daemon() {
    [[ -n $daemon ]] || return 0
    kill -TERM "$daemon"
    kill -CONT "$daemon" 2>/dev/null
    await_exit "the daemon exits with 0 on SIGTERM"
}

# Each test ends with this. One that stops early prints no plan, which tests/run.sh counts as a failure.
finish() {
    stop_daemon
    [[ ! -e $scratch/vain_waits ]] || fail "every wait ends in time" "$(<"$scratch/vain_waits")"
    echo "1..$checks"
    exit $((failures > 0))
}

clean_up() {
    [[ -z $daemon ]] || kill -KILL "$daemon" 2>/dev/null
    rm -rf "$scratch"
}
trap clean_up EXIT

# request PATH CURL_ARGUMENT...: sets status, and reply to the body's first 64 KiB as text.
# The whole reply is in reply.headers and reply.body.
request() {
    : >reply.body
    status=$(curl -sSg -D reply.headers -o reply.body -w '%{http_code}' "${@:2}" "$url$1" 2>&1)
    reply=$(head -c 65536 reply.body | tr -d '\0')
}

# post OP[?QUERY] BODY|@FILE CURL_ARGUMENT...
post() {
    request "/v1/ops/$1" --data-binary "${@:2}"
}

# post_raw OP[?QUERY] FILE DTYPE SHAPE CURL_ARGUMENT...
post_raw() {
    post "$1" "@$2" -H "Tensor-Dtype: $3" -H "Tensor-Shape: $4" "${@:5}"
}

header() {
    sed -n "s/^$1: *\(.*\)\r\$/\1/Ip" reply.headers
}

# check_reply NAME BODY
check_reply() {
    check_equal "$1" "$status $reply" "200 $2"
}

# check_error NAME STATUS CODE FRAGMENT...: the fragments are sought in the message.
check_error() {
    local code_and_message
    code_and_message=$(jq -r '.code + " " + .error' reply.body 2>&1)
    # Readers quote the text that they found in backticks. In any other error, they are an op's unreplaced marks.
    if [[ $3 != malformed_body && ${code_and_message%%' found `'*} == *'`'* ]]; then
        fail "$1" "an op's backticks reached the reply: $reply"
    elif [[ "$status $(header Content-Type) $code_and_message" == "$2 application/json $3 "?* ]]; then
        check_contains "$1" "${code_and_message#* }" "${@:4}"
    else
        fail "$1" "got:      $status $(header Content-Type) $reply" "expected: $2 application/json $3"
    fi
}

# Runs cases/NAME.txt. docs/development.md describes its lines.
run_cases() {
    local line call expected fragments words
    while IFS= read -r line; do
        [[ -n $line && $line != '#'* ]] || continue
        call=${line%% -> *} expected=${line#* -> }
        post "${call%% *}" "${call#* }"
        if [[ $expected == '{'* ]]; then
            check_reply "$call" "$expected"
        else
            mapfile -t fragments <<<"${expected// | /$'\n'}"
            read -ra words <<<"${fragments[0]}"
            check_error "$call" "${words[@]}" "${fragments[@]:1}"
        fi
    done <"$root/tests/integration/cases/$1.txt"
}

# repeat COUNT TEXT
repeat() {
    awk -v count="$1" -v text="$2" 'BEGIN { while (count-- > 0) printf "%s", text }'
}

# hex FILE
hex() {
    od -An -v -tx1 "$1" | tr -d ' \n'
}

# unhex DIGITS
unhex() {
    local at
    for ((at = 0; at < ${#1}; at += 2)); do
        printf '%b' "\\x${1:at:2}"
    done
}

# npy_header DICTIONARY: the start of a version 1 .npy file, padded as NumPy pads it.
npy_header() {
    printf '\x93NUMPY\x01\x00\x76\x00%-117s\n' "$1"
}

# For what curl cannot send. Sets `socket` to the descriptor of a new connection.
connect() {
    # shellcheck disable=SC2034 # The tests use it.
    exec {socket}<>"/dev/tcp/127.0.0.1/$port"
}

# send_head DESCRIPTOR OP BODY_SIZE HEADER...
send_head() {
    printf '%s\r\n' "POST /v1/ops/$2 HTTP/1.1" 'Host: localhost' 'Connection: close' "Content-Length: $3" \
        "${@:4}" '' >&"$1"
}

# receive DESCRIPTOR: reads until the daemon closes, and leaves the reply where `request` does.
receive() {
    timeout 60 cat <&"$1" >reply.whole
    sed '/^\r$/q' reply.whole >reply.headers
    sed '1,/^\r$/d' reply.whole >reply.body
    status=$(head -n 1 reply.headers | cut -d ' ' -f 2)
    reply=$(<reply.body)
}

# True when no socket of the daemon's port has bytes or connections waiting in the kernel.
has_read_everything() {
    awk -v port="$(printf ':%04X$' "$port")" \
        '($2 ~ port || $3 ~ port) && $5 != "00000000:00000000" { exit 1 }' /proc/net/tcp
}

# metric NAME[LABELS]: prints the value of tensord_NAME.
metric() {
    curl -sS "$url/metrics" | awk -v name="tensord_$1" '$1 == name { print $2 }'
}

# metric_is NAME[LABELS] VALUE
metric_is() {
    [[ $(metric "$1") == "$2" ]]
}

# check_refusals REASON COUNT
check_refusals() {
    check "$2 refused for the reason $1" eventually metric_is "refusals_total{reason=\"$1\"}" "$2"
}

check_serving() {
    post identity 1
    check_reply "serving goes on $1" '{"x":{"dtype":"int64","shape":[],"data":1}}'
}

# zeros BYTES: writes zeros.bin.
zeros() {
    head -c "$1" /dev/zero >zeros.bin
}

# Starts a job on a new `socket` that prints 60 million floats, which takes seconds. It needs --max-memory 4G.
begin_long_job() {
    connect
    send_head "$socket" "dilate?strides=60000000&dilation_value=0.123456789012&${1:-}" 9
    printf '[1.5,2.5]' >&"$socket"
}
