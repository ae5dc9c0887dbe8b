#!/bin/bash
# The Open Inference Protocol and its binary tensor extension.
source "$(dirname "$0")/lib.sh"

length=Inference-Header-Content-Length

# infer OP[?QUERY] BODY|@FILE CURL_ARGUMENT...
infer() {
    local op=${1%%\?*}
    request "/v2/models/$op/infer${1#"$op"}" --data-binary "${@:2}"
}

# infer_binary OP JSON HEX_DIGITS
infer_binary() {
    { printf %s "$2" && unhex "$3"; } >request.bin
    infer "$1" @request.bin -H "$length: ${#2}"
}

# with_input MEMBERS [MORE_MEMBERS]: a request with one input, x.
with_input() {
    echo "{\"inputs\":[{\"name\":\"x\",$1}]${2:+,$2}}"
}

# check_outputs NAME EXPECTED: the name, datatype, shape and data of each output.
check_outputs() {
    check_equal "$1" "$status $(jq -cj '.outputs[]? | [.name, .datatype, .shape, .data]' reply.body)" "200 $2"
}

binary_part() {
    tail -c +$(($(header $length) + 1)) reply.body >part.bin
    hex part.bin
}

start_daemon

request /v2
check_equal "server metadata" "$(jq -c '[.name, (.version | type), .extensions[0]]' reply.body)" \
    '["tensord","string","binary_tensor_data"]'
request /v2/health/live
check_reply "live" '{"live":true}'
request /v2/health/ready
check_reply "ready" '{"live":true,"ready":true}'
for model in /v2/models/dilate /v2/models/dilate/versions/1; do
    request $model
    check_equal "$model" "$(jq -c '[.name, .versions, .inputs[:2][], .outputs[].name]' reply.body)" \
        '["dilate",["1"],{"name":"x","datatype":"FP32","shape":[-1]},{"name":"strides","datatype":"INT64","shape":[-1]},"y"]'
    request $model/config
    check_equal "$model/config" "$(jq -c '[.max_batch_size, .input[2]]' reply.body)" \
        '[0,{"name":"dilation_value","data_type":"TYPE_FP32","dims":[-1],"optional":true}]'
    request $model/ready
    check_reply "$model/ready" '{"name":"dilate","ready":true}'
    request $model/infer -d '{"id":"a\"b","inputs":[],"parameters":{"x":[1,2],"strides":2}}'
    check_reply "$model/infer" \
        '{"model_name":"dilate","model_version":"1","id":"a\"b","outputs":[{"name":"y","datatype":"INT64","shape":[3],"data":[1,0,2]}]}'
done
check_equal "a JSON reply's headers" "$(header Content-Type)/$(header $length)" application/json/
request /v1/ops
ops=$(jq -c '[.ops[].name]' reply.body)
request /v2/repository/index -X POST
check_equal "the index lists every op" "$(jq -c 'map(select(.state == "READY").name)' reply.body)" "$ops"
request /v2/repository/index -d '{"ready":true}'
check_equal "also with a body" "$(jq -c 'map(.name)' reply.body)" "$ops"

for path in 2 2/ready 11/config 0/infer; do
    request /v2/models/dilate/versions/$path
    check_error "versions/$path" 404 not_found "version \"${path%/*}\"" 'only version 1'
done
request /v2/models/dilat/ready
check_error "an unknown model" 404 not_found 'did you mean dilate'
request /v2/systemsharedmemory/status
check_error "a shared memory route" 404 not_found 'shared memory'
request /v2/models/dilate/infer
check_error "GET on infer" 405 method_not_allowed POST

pair='"datatype":"INT8","shape":[1,2],"data":[1,2]'
for strides in '"1,2"' '[1,2]' '"[1,2]"'; do
    infer dilate "$(with_input "$pair" "\"parameters\":{\"strides\":$strides,\"dilation_value\":9}")"
    check_outputs "the parameter $strides" '["y","INT8",[1,3],[1,9,2]]'
done
infer 'dilate?strides=1,2' '{"inputs":[{"data":[[1,2]],"datatype":"INT8","name":"input0","shape":[1,2]}],"parameters":{"dilation_value":9}}'
check_outputs "sorted keys, nested data, a lone input's name and the query" '["y","INT8",[1,3],[1,9,2]]'
infer identity "$(with_input "$pair,\"parameters\":{\"content_type\":\"np\"}" '"model_name":"identity","id":null,"outputs":null,
    "parameters":{"sequence_id":"a","priority":1,"timeout":1,"triton_x":true,"content_type":"np","headers":{"a":"b"}}')"
check_outputs "what clients add is no argument" '["x","INT8",[1,2],[1,2]]'
infer identity "$(with_input '"data":["NaN",NaN,-Infinity],"datatype":"FP16","shape":[3]')"
check_outputs "NaN and infinity" '["x","FP16",[3],["NaN","NaN","-Infinity"]]'
infer identity "$(with_input '"datatype":"BF16","shape":[],"data":[1.5]')"
check_outputs "rank 0" '["x","BF16",[],[1.5]]'
infer identity "$(with_input '"datatype":"BOOL","shape":[2,0],"parameters":{"binary_data_size":0}' '"parameters":{"binary_data_output":true}')"
check_equal "an empty output is binary too, and the header says so" \
    "$(jq -c '.outputs[] | [.data, .parameters.binary_data_size]' reply.body) $(header $length)" "[null,0] $(wc -c <reply.body)"
infer sparse_from_dense "$(with_input '"datatype":"INT8","shape":[2],"data":[0,0]' '"parameters":{"binary_data_output":true}')"
check_equal "and so is one beside others" \
    "$(head -c "$(header $length)" reply.body | jq -c '[.outputs[].parameters.binary_data_size]') $(binary_part)" \
    '[0,0,8] 0200000000000000'
infer cast '{"id":["7"],"inputs":[{"name":["x"],"datatype":["FP32"],"shape":[1],"data":[2]}],
    "parameters":{"to":["int8"],"binary_data_output":[false]}}'
check_outputs "lone values as lists of one" '["y","INT8",[1],[2]]'
infer identity '{"inputs":{"name":"x","datatype":"INT8","shape":1,"data":2},"outputs":{"name":"x"}}'
check_outputs "lists of one as lone values" '["x","INT8",[1],[2]]'
infer_binary identity "$(with_input '"datatype":"INT8","shape":1,"parameters":{"binary_data_size":[1]}')" 07
check_outputs "binary_data_size as a list of one" '["x","INT8",[1],[7]]'
# shellcheck disable=SC2016 # The dollar sign is the pipeline's.
request /v1/pipeline -d '{"x":[1],"pipeline":{"arguments":"x","steps":{"op":["cast"],"args":{"x":["$x"],"to":["int8"]}}}}'
check_reply "both in a pipeline's definition" '{"y":{"dtype":"int8","shape":[1],"data":[1]}}'
with_text='{"inputs":[{"name":"a","datatype":"BYTES","shape":[1],"parameters":{"binary_data_size":5}},
    {"name":"b","datatype":"BYTES","shape":[1],"data":["cat"]},
    {"name":"c","datatype":"INT8","shape":[1],"parameters":{"binary_data_size":1}}]}'
infer_binary 'identity?x=@c' "$with_text" 010000006107
check_outputs "BYTES may stand unused beside a reference" '["x","INT8",[1],[7]]'
infer_binary 'identity?x=@a' "$with_text" 010000006107
check_outputs "or be picked" '["x","BYTES",[1],["a"]]'
infer_binary 'identity?x=@c' "$with_text" 0100
check_error "and needs its bytes" 400 malformed_body 'a: binary_data_size is 5, but only 2'
# shellcheck disable=SC2016 # The dollar signs are the pipeline's.
request '/v1/pipeline?x=@v' -d '{"labels":["a","b"],"to":"int8","v":1,"pipeline":{"arguments":["x","to"],"steps":[{"op":"cast","args":{"x":"$x","to":"$to"}}]}}'
check_reply "a posted pipeline picks its arguments from the same" '{"y":{"dtype":"int8","shape":[],"data":1}}'
infer dilate '{"inputs":[{"name":"x","datatype":"INT8","shape":[1,2],"data":[1,2]},
    {"name":"strides","datatype":"INT64","shape":[2,1],"data":[1,2],"parameters":{"content_type":"np"}}]}'
check_outputs "a list as a column, as MLServer sends it" '["y","INT8",[1,3],[1,0,2]]'

mixed='{"inputs":[{"name":"a","datatype":"UINT8","shape":[1],"parameters":{"binary_data_size":1}},
    {"name":"b","datatype":"INT8","shape":[1],"data":[-1]},
    {"name":"c","datatype":"UINT16","shape":[2],"parameters":{"binary_data_size":4}}],
    "outputs":[{"name":"c"},{"name":"a","parameters":{"binary_data":false}},{"name":"b"}],
    "parameters":{"binary_data_output":true}}'
infer_binary identity "$mixed" 0701020304
check_equal "binary outputs follow in the chosen order" "$(header Content-Type) $(binary_part)" \
    'application/octet-stream 01020304ff'
check_equal "and binary_data overrides binary_data_output" \
    "$(head -c "$(header $length)" reply.body | jq -c '[.outputs[] | .data // .parameters.binary_data_size]')" '[4,[7],1]'
gzip <request.bin >request.gz
infer identity @request.gz -H "$length: ${#mixed}" -H 'Content-Encoding: gzip'
check_equal "the length counts unpacked bytes" "$(binary_part)" 01020304ff
infer 'dilate?strides=2' ab -H "$length: 0" -H 'Tensor-Dtype: UINT8' -H 'Tensor-Shape: 2'
check_equal "a bare tensor" "$(binary_part)" 610062

infer identity ab -H "$length: 0"
check_error "a bare tensor without its headers" 400 malformed_body "$length is 0" Tensor-Dtype
for value in -1 1x 3 99999999999999999999999; do
    infer identity '{}' -H "$length: $value"
    check_error "the length $value" 400 malformed_body "$length is" "$value"
done
infer_binary identity "$mixed" 07010203
check_error "too few bytes" 400 malformed_body 'c: the data is cut off' 'takes 4 bytes, but there are 3'
infer_binary identity "$mixed" 070102030405
check_error "too many bytes" 400 malformed_body '1 bytes are left over'
infer identity "$mixed"
check_error "binary data without the length" 400 malformed_body "needs the header $length"

while IFS='|' read -r http code fragment input more; do
    infer dilate "$(with_input "${input:-$pair}" "$more")"
    check_error "$input$more" "$http" "$code" "$fragment"
done <<'END'
400|malformed_body|must be a string|"data":["a]",1],"datatype":"BYTES","shape":[1]
415|unsupported_format|FP32|"datatype":"FP8","shape":[1],"data":[1]
400|malformed_body|lacks the key "shape"|"datatype":"INT8","data":[1]
400|malformed_body|"shape" twice|"shape":[1],"shape":[1]
400|malformed_body|unknown key "dtype"|"dtype":"INT8"
400|malformed_body|neither|"datatype":"INT8","shape":[1]
400|malformed_body|both|"datatype":"INT8","shape":[1],"data":[1],"parameters":{"binary_data_size":1}
400|malformed_body|INT16 [1] takes 2 bytes|"datatype":"INT16","shape":[1],"parameters":{"binary_data_size":1}
400|malformed_body|whole number|"parameters":{"binary_data_size":-1}
400|malformed_body|declares shape [3]|"datatype":"INT8","shape":[3],"data":[1,2]
400|malformed_body|Array.from|"datatype":"INT8","shape":[1],"data":{"0":3}
400|malformed_body|300|"datatype":"INT8","shape":[1],"data":[300]
400|invalid_argument|shared memory|"datatype":"INT8","shape":[1],"parameters":{"shared_memory_region":"r"}
400|invalid_argument|shared memory||"outputs":[{"name":"y","parameters":{"shared_memory_byte_size":8}}]
400|invalid_argument|classification||"outputs":[{"name":"y","parameters":{"classification":2}}]
400|invalid_argument|unknown result "z"||"outputs":[{"name":"z"}]
400|invalid_argument|more than once||"outputs":[{"name":"y"},{"name":"y"}]
400|invalid_argument|unknown argument "stride"||"parameters":{"stride":2}
400|invalid_argument|repeated argument "x"||"parameters":{"x":2}
400|malformed_body|true or false||"parameters":{"binary_data_output":"yes"}
400|malformed_body|unknown key "paramters"||"paramters":{}
400|malformed_body|a string for the id||"id":7
END
infer identity "$(with_input "$pair" "\"id\":\"$(repeat 4097 a)\"")"
check_error "an overlong id" 400 invalid_argument 4097 4096
infer 'identity?format=npy' "$(with_input "$pair")"
check_error "format=" 406 not_acceptable binary_data_output
infer 'identity?results=x' "$(with_input "$pair" '"outputs":[{"name":"x"}]')"
check_error "results= beside outputs" 400 invalid_argument 'one of them'

echo secret >tokens
start_daemon --token-file tokens --cors-origin '*' --drain-delay 10m
for path in /v2/health/live /v2/health/ready; do
    request $path
    check_equal "$path is open" "$status" 200
done
for path in /v2 /v2/models/dilate/ready /v2/models/dilate/versions/2; do
    request $path
    check_error "$path needs a token" 401 unauthorized
done
check_contains "CORS exposes the length" "$(header Access-Control-Expose-Headers)" $length
request /v2/models/dilate/infer -X OPTIONS
check_contains "and allows it" "$(header Access-Control-Allow-Headers)" $length

# shellcheck disable=SC2317 # `eventually` calls it.
is_draining() {
    request /v2/health/ready
    [[ $status == 503 ]]
}

kill -TERM "$daemon"
eventually is_draining
check_error "draining ends readiness" 503 shutting_down
request /v2/models/dilate/ready -H 'Authorization: Bearer secret'
check_error "a model's too" 503 shutting_down
request /v2/health/live
check_reply "but not liveness" '{"live":true}'
kill -TERM "$daemon"
wait "$daemon"
daemon=''

finish
