#!/bin/bash
# Routes, methods and the descriptions of the ops.
source "$(dirname "$0")/lib.sh"

start_daemon

for path in /healthz /readyz /v1/ops /v1/ops/dilate; do
    request $path
    check_equal "GET $path" "$status" 200
    size=$(wc -c <reply.body)
    connect
    printf 'HEAD %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' $path >&"$socket"
    receive "$socket"
    check_equal "HEAD $path has GET's length and no body" "$status $(header Content-Length) [$reply]" "200 $size []"
done

request /nowhere
check_error "an unknown route" 404 not_found /nowhere
request /v1/ops/dilate/more
check_error "a path beyond an op" 404 not_found
request /v1/ops/dilat
check_error "describing a misspelt op suggests the nearest" 404 not_found dilate
post argwere '[1]'
check_error "running a misspelt op suggests the nearest" 404 not_found argwere argwhere
for pair in topk:top_k TopK:top_k top-k:top_k nonzero:argwhere multiply:mul multipy:mul GatherND:gather_nd \
    concatenate:concat sum:reduce_sum Max:max; do
    post "${pair%:*}" '[1]'
    check_error "${pair%:*} is no op, but leads to one" 404 not_found "did you mean ${pair#*:}?"
done
# shellcheck disable=SC2016 # $x is the pipeline's.
request /v1/pipeline -d '{"pipeline":{"arguments":["x"],"steps":[{"op":"negative","args":{"x":"$x"}}]},"x":1}'
check_error "so does such a name in a step" 400 invalid_argument '"negative" (did you mean neg?)'
request /v1/ops/mul
check_equal "an op lists its names in ONNX and NumPy" "$(jq -c .other_names reply.body)" '["Mul","multiply"]'
request /v1/ops/dilate
check_equal "unless it has none" "$(jq 'has("other_names")' reply.body)" false
request '/v1/ops/%22%5C%ff%01'
check_error "an unprintable name still gives JSON" 404 not_found
check "and that JSON is UTF-8" iconv -f UTF-8 -t UTF-8 reply.body

for path in /healthz /readyz /v1/ops; do
    request $path -d 1
    check_error "POST $path" 405 method_not_allowed
    check_match "POST $path has Allow" "$(header Allow)" '^GET, HEAD(, OPTIONS)?$'
done
for method in PUT DELETE PATCH; do
    request /v1/ops/dilate -X $method
    check_error "$method on an op" 405 method_not_allowed $method
    check_contains "$method on an op has Allow" "$(header Allow)" GET HEAD POST
done

request /v1/ops/dilate
check_equal "a description is JSON" "$(header Content-Type)" application/json
check_equal "a description lists the arguments" \
    "$(jq -c '[.arguments[] | [.name, .required, .default]]' reply.body)" \
    '[["x",true,null],["strides",true,null],["dilation_value",false,0]]'

request /v1/ops
cp reply.body ops.json
check_equal "the list goes family by family" "$(jq -r '.ops[].family' ops.json | uniq | sort | uniq -d)" ''
check_equal "and starts with the core" "$(jq -r '.ops[0].family' ops.json)" 'The core'
check_contains "the core ops are listed" " $(jq -j '.ops[] | .name + " "' ops.json)" ' '{dilate,reorg,argwhere}' ' \
    ' sparse_'{reshape,sort,validate,append}' ' ' identity '
check_equal "every op and argument has a summary" \
    "$(jq -c '[.ops[] | ., .arguments[] | select((.summary | length) == 0) | .name]' ops.json)" '[]'

for op in $(jq -r '.ops[].name' ops.json); do
    request "/v1/ops/$op"
    cp reply.body description.json
    check_equal "$op is described as in the list" "$(jq -c . description.json)" \
        "$(jq -c --arg op "$op" '.ops[] | select(.name == $op)' ops.json)"
    post "$op" "$(jq -c .example.request description.json)"
    check_equal "$op answers its example" "$status $(jq -c . reply.body)" \
        "200 $(jq -c .example.reply description.json)"
done

finish
