#!/bin/bash
# Pipelines from a folder and from a form. cases/pipelines.txt has the rules of definitions.
# shellcheck disable=SC2016 # A $ in single quotes is a pipeline's reference.
source "$(dirname "$0")/lib.sh"

mkdir folder
spread='{"summary": "Spreads x.", "arguments": ["x", "fill", "big"], "defaults": {"fill": NaN, "big": 18446744073709551615},
 "steps": [{"op": "dilate", "args": {"x": "$x", "strides": {"dtype": "int64", "data": [2]}, "dilation_value": "$fill"}}],
 "example": {"x": [1.5, 2]}}'
answer='{"y":{"dtype":"float64","shape":[3],"data":[1.5,"NaN",2.0]}}'
printf '\xef\xbb\xbf%s\r\n' "$spread" >folder/spread.json
echo '{"steps":[{"op":"identity","args":{"y":{"dtype":"int8","data":7}}}]}' >folder/reorg.json
echo broken | tee folder/.hidden.json >folder/notes.txt

start_daemon --pipelines folder
post spread '[1.5,2]'
check_reply "a file is served as an op" "$answer"
check_contains "a file named like an op warns" "$(<daemon.log)" warn reorg.json
curl -s -X POST --parallel "$url/v1/ops/reorg?timeout_ms=[60001-60100]" -o 'constant.#1' 2>/dev/null
check_equal "and takes its place, for many jobs at once" "$(sort -u constant.*)" '{"y":{"dtype":"int8","shape":[],"data":7}}'

request /v1/ops/spread
check_equal "its description" "$(jq -c '[.summary, .arguments[1].default, .steps[0].op, .example.reply.y.shape]' reply.body)" \
    '["Spreads x.","NaN","dilate",[3]]'
request /v1/ops
check_equal "it is listed once" "$(jq -c '[.ops[].name | select(. == "spread" or . == "reorg")]' reply.body)" '["reorg","spread"]'
request /openapi.json
check "it is in OpenAPI" jq -e '.paths["/v1/ops/spread"].post and .paths["/v1/pipeline"].post' reply.body
request /v2/models/spread
check_equal "it is a model" "$(jq -c '[.inputs[0].name, .outputs[0].name]' reply.body)" '["x","y"]'
request /v2/models/spread/infer -d '{"inputs":[{"name":"x","datatype":"FP32","shape":[2],"data":[1,2]}],"parameters":{"fill":9}}'
check_equal "which runs" "$(jq -c '.outputs[0].data | map(. + 0)' reply.body)" '[1,9,2]'

post 'identity?format=npy' '[1.5,2]'
cp reply.body x.npy
iconv -t UTF-16 <<<"$spread" >wide.json
for file in folder/spread.json wide.json; do
    request /v1/pipeline -F "pipeline=@$file" -F x=@x.npy
    check_equal "a form with $file answers in its tensor's format" "$status $(header Content-Type)" '200 application/x-npy'
done
cp reply.body y.npy
post 'identity?format=json&y=@' @y.npy
check_reply "and rightly" "$answer"
check_equal "such requests are counted" "$(metric 'requests_total{op="/v1/pipeline",status="200"}')" 2
stop_daemon

# check_bad_file NAME CONTENT FRAGMENT
check_bad_file() {
    rm -rf bad && mkdir bad && printf '%b' "$2" >"bad/$1"
    local output
    output=$(timeout 30 "$tensord" --port 0 --pipelines bad 2>&1)
    check_contains "a bad file stops the start: $3" "$? $output" "2 " "$1" "$3"
}
check_bad_file p.json '{"steps":[' 'byte'
check_bad_file p.json '{"steps":[{"op":"argwhere","args":{"x":"$y"}}]}' '$y'
check_bad_file p.json '{"summary":"caf\xe9"}' 'not UTF-8'
check_bad_file p.json '{"steps":[{"op":"argwhere","args":{"x":1}}],"example":{"z":1}}' 'example fails'
check_bad_file 'a b.json' '{}' 'cannot name an op'
check_contains "a missing folder" "$("$tensord" --port 0 --pipelines nowhere 2>&1)" nowhere

finish
