#!/bin/bash
# Pipelines with model steps. A second tensord is the model server, and its ops are the models.
# shellcheck disable=SC2016 # A $ in a definition is a reference.
source "$(dirname "$0")/lib.sh"

mkdir models pipelines
echo '{"arguments":["x"],"steps":[{"op":"add","args":{"a":"$x","b":"$x"}}]}' >models/double.json

# pipeline NAME DEFINITION
pipeline() {
    echo "$2" >"pipelines/$1.json"
}
pipeline twice '{"arguments":["x"],"example":{"x":[1]},
    "steps":[{"name":"net","model":"double","version":1,"args":{"x":"$x"}}]}'
pipeline nested '{"arguments":["x"],"steps":[{"name":"first","pipeline":"twice","from":"x"},
    {"name":"best","model":"top_k","args":{"x":"$first","k":2},"outputs":["indices","values"]},
    {"name":"sum","op":"add","args":{"a":"$best.values","b":"$best.values"}}],
    "results":{"sum":"$sum","where":"$best.indices","x":"$x"}}'
pipeline echo '{"arguments":["x","more"],"defaults":{"more":null},
    "steps":[{"model":"identity","args":{"a/b:0":"$x","more":"$more"},"outputs":["a/b:0"]}]}'
pipeline constant '{"steps":[{"model":"double","args":{"x":[1,2]}}]}'
pipeline grows '{"arguments":["x"],"steps":[{"name":"net","model":"double","from":"x"},
    {"name":"wide","op":"tile","args":{"x":"$net","repeats":[1000000]}},
    {"name":"again","model":"double","args":{"x":"$wide"}},{"op":"reduce_sum","from":"again"}]}'
pipeline unknown '{"steps":[{"name":"net","model":"no such model","args":{"x":1}}]}'
pipeline undecided '{"steps":[{"model":"top_k","args":{"x":[1,2],"k":1}}]}'

check_contains "with no upstream, a model step is an error at load" \
    "$("$tensord" --check --pipelines pipelines 2>&1; echo "status $?")" \
    'twice.json: step "net": it calls a model, but the setting upstream names no model server' 'status 2'

start_daemon --pipelines models
model_server=$daemon model_url=$url daemon=''
mv daemon.log model_server.log
trap 'kill -KILL "$model_server" 2>/dev/null; clean_up' EXIT

calls_are() {
    url=$model_url metric_is 'requests_total{op="double",status="200"}' "$1"
}

has_waiting() {
    metric_is jobs_waiting_for_upstream "$1"
}

calls=0
for format in json binary; do
    start_daemon --pipelines pipelines --upstream "$model_url" --upstream-format $format --max-queue 8
    check "$format: loading calls no model" calls_are "${calls/#0/}"
    post twice '[1.5,2]'
    check_reply "$format: untyped floats go as float32" '{"y":{"dtype":"float32","shape":[2],"data":[3.0,4.0]}}'
    check_match "$format: Server-Timing" "$(header Server-Timing)" 'compute;dur=[0-9.]+, upstream;dur=[0-9.]+, encode'
    post constant ''
    check_reply "$format: a step of constants is not folded" '{"y":{"dtype":"int64","shape":[2],"data":[2,4]}}'
    post nested '{"dtype":"int16","data":[1,7,3]}'
    check_equal "$format: two steps, one of them nested" "$(jq -c '[.sum.dtype, .sum.data, .where.data, .x.data]' reply.body)" \
        '["int16",[28,12],[1,2],[1,7,3]]'
    post echo '{"x":[["é",""],["a\"b","d"]],"more":1}'
    check_reply "$format: strings" '{"a/b:0":{"dtype":"string","shape":[2,2],"data":[["é",""],["a\"b","d"]]}}'
    post echo '{"dtype":"bool","shape":[0,2],"data":[]}'
    check_equal "$format: an empty tensor, and an absent input" "$(jq -c '.[] | [.dtype, .shape]' reply.body)" '["bool",[0,2]]'
    post grows '[3]'
    check_equal "$format: a job that outgrows its lane" "$(jq -c '.y.data | [.] | flatten' reply.body)" '[12000000]'
    request /v1/pipeline -d '{"pipeline":{"arguments":["x"],"steps":{"pipeline":"grows","from":"x"}},"x":[1]}'
    check_equal "$format: a posted pipeline calls one of the folder" "$(jq -c '.y.data | [.] | flatten' reply.body)" '[4000000]'
    check "$format: each step has called its model once" eventually calls_are $((calls += 7))
    check "$format: all memory is returned" eventually metric_is memory_used_bytes 0
done

request /openapi.json
check_equal "OpenAPI lists 502 where it can come" \
    "$(jq -c '[.paths["/v1/ops/nested", "/v1/ops/add"].post.responses | has("502")]' reply.body)" '[true,false]'
request /v2/models/twice/infer -d '{"inputs":[{"name":"x","datatype":"INT8","shape":[1],"data":[4]}]}'
check_equal "through /v2" "$(jq -c '.outputs[0].data' reply.body)" '[8]'
request /v1/pipeline -d '{"pipeline":{"steps":[{"model":"double","args":{"x":1}}]}}'
check_error "a posted model step" 400 invalid_argument 'a posted pipeline cannot have a model step'
post unknown ''
check_error "the server's error" 502 upstream_failed 'step "net"' 'answered 404: there is no op'
post undecided ''
check_error "several outputs, and no choice" 502 upstream_failed 'values, indices' '"outputs"'

# A stopped model server keeps every call waiting. They come in rounds that fit max_queue.
kill -STOP "$model_server"
sockets=()
for ((count = 1; count <= 40; count++)); do
    connect
    send_head "$socket" twice 4
    printf '%4d' "$count" >&"$socket"
    sockets+=("$socket")
    ((count % 8)) || eventually has_waiting "$count"
done
check_serving "while jobs wait"
post 'twice?timeout_ms=50' 1
check_error "the deadline" 504 deadline_exceeded
socket=${sockets[39]}
exec {socket}>&-
check "a disconnect drops the call" eventually has_waiting 39
kill -CONT "$model_server"
answers=''
for socket in "${sockets[@]:0:39}"; do
    receive "$socket"
    answers+="${reply##*:} "
done
check_equal "more jobs than max_queue go on at once" "$answers" "$(printf '%d}} ' {2..78..2})"

# The first byte of the binary data is a line break, as the one after the JSON is.
for binary in false true; do
    curl -sS -o saved "$model_url/v2/models/identity/infer" -d '{"parameters":{"binary_data_output":'$binary'},
        "inputs":[{"name":"a","datatype":"UINT8","shape":[2],"data":[10,32]},
                  {"name":"b","datatype":"UINT8","shape":[1],"data":[1]}]}'
    post add @saved
    check_reply "a saved reply, binary $binary" '{"y":{"dtype":"uint8","shape":[2],"data":[11,33]}}'
    post 'identity?x=@b' @saved
    check_reply "the query picks from it" '{"x":{"dtype":"uint8","shape":[1],"data":[1]}}'
    request /v1/ops/add -F file=@saved
    check_reply "it is a form's file" '{"y":{"dtype":"uint8","shape":[2],"data":[11,33]}}'
done
head -c -2 saved >short
post add @short
check_error "a saved reply that is cut off" 400 malformed_body 'the file ends before they do'

start_daemon --pipelines pipelines --upstream "$model_url" --drain-timeout 50ms
kill -STOP "$model_server"
connect
send_head "$socket" twice 1
printf 1 >&"$socket"
eventually has_waiting 1
stop_daemon
receive "$socket"
check_error "the drain's end" 503 shutting_down

daemon=$model_server
start_daemon --pipelines pipelines --upstream "$model_url"
post twice 1
check_error "no model server" 503 overloaded 'step "net"'
check_equal "it has Retry-After" "$(header Retry-After)" 1
check_refusals upstream 1

finish
