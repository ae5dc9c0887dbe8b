#!/bin/bash
# Arguments that are named like control keys, and results with any name, through every way in and out.
# shellcheck disable=SC2016 # A $ in single quotes is jq's, or a pipeline's reference.
source "$(dirname "$0")/lib.sh"

names=(format results timeout_ms data error timeout priority headers)
mkdir folder
for name in "${names[@]}"; do
    printf '{"arguments":["%s","b"],"steps":[{"name":"sum","op":"add","args":{"a":"$%s","b":"$b"}}],"results":{"%s":"$sum"}}' \
        "$name" "$name" "$name" >"folder/add_$name.json"
done
echo '{"arguments":["x","format","results"],"steps":[{"op":"cast","args":{"x":"$x","to":"$format"}, "name":"first"},
    {"op":"cast","from":"first","args":{"to":"$results"}}]}' >folder/words.json
odd='["input.1","data","error","a,b","a"," größe/\"0\""]'
jq -n --argjson names "$odd" '{arguments: ["x"], steps: [{name: "same", op: "identity", args: {x: "$x"}}],
    results: ($names | map({(.): "$same"}) | add)}' >folder/odd.json
start_daemon --pipelines folder

for name in "${names[@]}"; do
    op=add_$name
    sum="{\"$name\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[4,5]}}"
    post "$op?results=$name&format=json&timeout_ms=60000" "{\"$name\":[1,2],\"b\":3}"
    check_reply "$name in JSON" "$sum"
    post "$op?b=3" '{"dtype":"int64","data":[1,2]}'
    check_reply "$name as a lone tensor" "$sum"
    post "$op?b=0" "$sum"
    check_reply "$name piped back" "$sum"
    request "/v1/ops/$op" -F "$name=1,2" -F b=3
    check_reply "$name in a form" "$sum"
    request /v1/pipeline -d "{\"$name\":[1,2],\"pipeline\":$(<"folder/$op.json"),\"b\":3}"
    check_reply "$name beside a posted pipeline" "$sum"
    for format in npz safetensors; do
        post "identity?format=$format" "{\"$name\":{\"data\":[1,2]},\"b\":3}"
        cp reply.body sent.bin
        post "$op" @sent.bin
        cp reply.body got.bin
        post 'identity?format=json' @got.bin
        check_reply "$name in $format, both ways" "$sum"
    done
    for body in "{\"inputs\":[],\"parameters\":{\"$name\":\"1,2\",\"b\":3}}" \
        "{\"inputs\":[{\"name\":\"$name\",\"datatype\":\"INT64\",\"shape\":[2],\"data\":[1,2]}],\"parameters\":{\"b\":3}}"; do
        request "/v2/models/$op/infer" -d "$body"
        check_equal "$name on /v2" "$(jq -c '.outputs[0] | [.name, .data]' reply.body)" "[\"$name\",[4,5]]"
    done
done

post words '{"x":[1.5],"format":"int8","results":["uint16"]}'
check_reply "words under such names" '{"y":{"dtype":"uint16","shape":[1],"data":[1]}}'
post add_data '{"data":[1],"b":1,"format":"npy"}'
check_error "an op that lacks the name still points to the query" 400 invalid_argument 'put it in the query'

for format in json npz safetensors; do
    post "odd?format=$format" 7
    cp reply.body got.bin
    post 'identity?format=json' @got.bin
    check_equal "any result's name in $format" "$(jq -c keys_unsorted reply.body)" "$odd"
done
post 'odd?results=a,b,input.1,%20gr%C3%B6%C3%9Fe/%220%22,%20a' 7
check_equal "and in results=" "$(jq -c keys_unsorted reply.body)" '["a,b","input.1"," größe/\"0\"","a"]'
request /v2/models/odd/infer -d "{\"inputs\":[],\"parameters\":{\"x\":7},\"outputs\":$(jq -c 'map({name: .})' <<<"$odd")}"
check_equal "and on /v2" "$(jq -c '[.outputs[].name]' reply.body)" "$odd"

request /openapi.json
check_equal "and in OpenAPI" "$(jq -c '.paths["/v1/ops/odd"].post.responses["200"].content["application/json"].schema.properties |
    keys_unsorted' reply.body)" "$odd"
check_equal "which has an argument named like a control key in the body alone" \
    "$(jq -c '.paths["/v1/ops/add_format"].post | [[.parameters[].name // empty], .requestBody.content["application/json"].schema.required]' reply.body)" \
    '[["b"],["format","b"]]'

finish
