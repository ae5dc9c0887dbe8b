#!/bin/bash
# What /v1/ops, /v2 and OpenAPI say about dtypes, shapes and kinds, and that calls agree with it.
# shellcheck disable=SC2016 # A $ in single quotes is jq's, or a pipeline's reference.
source "$(dirname "$0")/lib.sh"

cp -r "$root/config/pipelines" folder
cat >folder/signed.json <<'END'
{"arguments": [{"name": "rows", "dtype": "int16", "shape": ["batch", 2, null], "summary": "Rows."}, "k", "mode",
               {"name": "spare", "dtype": "uint8", "shape": []}],
 "defaults": {"k": 1, "mode": "edge", "spare": 0},
 "steps": [{"name": "wide", "op": "pad", "args": {"x": "$rows", "pads": [0, 0, 0, 0, 0, 1], "mode": "$mode"}},
           {"name": "best", "op": "top_k", "from": "wide", "args": {"k": "$k"}}],
 "results": {"best": {"value": "$best.values", "shape": ["batch", 2, null], "summary": "Best."}, "at": "$best.indices"},
 "example": {"rows": [[[1], [2]]]}}
END
start_daemon --pipelines folder

# check_json PATH FILTER EXPECTED
check_json() {
    request "$1"
    check_equal "$1 $2" "$(jq -c "$2" reply.body)" "$3"
}

check_json /v1/ops/signed '.arguments[0]' \
    '{"name":"rows","kind":"tensor","required":true,"summary":"Rows.","dtypes":["int16"],"shape":["batch",2,null]}'
check_json /v1/ops/signed '[.arguments[].kind, .arguments[2].choices[0]]' '["tensor","integer","word","tensor","constant"]'
check_json /v1/ops/signed '.results' \
    '[{"name":"best","summary":"Best.","dtypes":["int16"],"shape":["batch",2,null]},{"name":"at","summary":"","dtypes":["int64"]}]'
check_json /v1/ops/top_k '[.results[] | .dtype_from // .dtypes]' '["x",["int64"]]'
check_json /v1/ops/argwhere '.results[0].dtype_from' '"index_dtype"'
check_json /v1/ops '[.ops[] | select(.steps and .name != "signed") | (.arguments + .results)[] | select(.summary == "")]' '[]'
check_json /v2/models/signed '[(.inputs + .outputs)[] | [.[]]]' \
    '[["rows","INT16",[-1,2,-1]],["k","INT64",[1]],["spare","UINT8",[1]],["best","INT16",[-1,2,-1]],["at","INT64",[-1]]]'
check_json /v2/models/signed/config '.output[0]' '{"name":"best","data_type":"TYPE_INT16","dims":[-1,2,-1]}'
check_json /openapi.json '.paths["/v1/ops/signed"].post | (.requestBody.content["application/json"].schema.properties |
    [.rows.description, .k.type, .mode.enum[0]]) + [.responses["200"].content["application/json"].schema.properties.at.allOf[1].properties.dtype.enum]' \
    '["Rows. Shape: [\"batch\",2,null]","integer","constant",["int64"]]'

# The example as a /v2 request, with each tensor in the datatype that the metadata shows. Words are parameters.
# An image that the example gives as pixels is UINT8.
as_inference='
    def shape: if type == "array" then [length] + (.[0] // 0 | shape) else [] end;
    $op[0].example.request | to_entries | map(.key as $name | . + {datatype: (
        [$model[0].inputs[] | select(.name == $name)] + [$model[0].inputs[0] | select($op[0].arguments[0].kind == "tensors" and
            ($op[0].arguments | all(.name != $name)))] | .[0].datatype)}) |
    {parameters: map(select(.datatype == null)) | from_entries,
     inputs: map(select(.datatype) | {name: .key, datatype} + (.value |
         if type == "object" and has("data") then {data, shape: (.shape // (.data | shape))} else {data: ., shape: shape} end) |
         if .datatype == "BYTES" and any(.data | ..; type == "number") then .datatype = "UINT8" else . end)}'
# An output is left out if a word of the example chooses its dtype, or an optional tensor that the example omits.
wrong_outputs='
    [.outputs[] | . as $got | select($model[0].outputs | any(.name == $got.name and .datatype != $got.datatype)) |
     select($op[0].results | any(.name == $got.name and (.dtype_from // "" | . as $source | $sent[0].parameters[$source] or
         (($model[0].inputs | any(.name == $source)) and ($sent[0].inputs | all(.name != $source))))) | not) |
     "\(.name) is \(.datatype)"] | join(", ")'

request /v1/ops
for op in $(jq -r '.ops[].name' reply.body); do
    curl -s "$url/v1/ops/$op" -o op.json "$url/v2/models/$op" -o model.json
    jq -n --slurpfile op op.json --slurpfile model model.json "$as_inference" >sent.json
    request "/v2/models/$op/infer" -d @sent.json
    [[ $status != 200 ]] ||
        reply=$(jq -r --slurpfile op op.json --slurpfile model model.json --slurpfile sent sent.json "$wrong_outputs" reply.body)
    check_equal "$op gives the datatypes of its metadata" "$status $reply" '200 '
done

finish
