#!/bin/bash
# GET /openapi.json agrees with what the daemon serves. `make check-peers` validates it.
source "$(dirname "$0")/lib.sh"

# check_document NAME FILTER EXPECTED
check_document() {
    check_equal "$1" "$(jq -c "$2" openapi.json)" "$3"
}

start_daemon --shared-memory /tensord-openapi-
request /v1/ops
cp reply.body ops.json
request /openapi.json
cp reply.body openapi.json
check_equal "it is JSON" "$status $(header Content-Type)" "200 application/json"
check_document "it is OpenAPI 3.1" .openapi '"3.1.0"'
request /openapi.json
check "a second request gets the same text" cmp reply.body openapi.json

check_document "each op has a path with its example" \
    '[.paths | to_entries[] | select(.value.post.tags == ["ops"]) | [.key, (.value.post |
        .requestBody, .responses["200"] | .content["application/json"].example)]]' \
    "$(jq -c '[.ops[] | ["/v1/ops/" + .name, .example.request, .example.reply]]' ops.json)"
check "examples keep their number text" grep -qF '"data":[[1.0,2.0],[3.0,4.5]]' openapi.json
# shellcheck disable=SC2016 # These are jq's variables.
check_document "every reference leads somewhere" \
    '. as $all | [.. | .["$ref"]? | strings | . as $to | select($all | getpath($to | split("/")[1:]) == null)]' '[]'

dilate='.paths["/v1/ops/dilate"].post'
check_document "arguments are required or have defaults" \
    "$dilate"'.requestBody.content["application/json"].schema | [.required, .properties.dilation_value.default]' \
    '[["x","strides"],0]'
check_document "errors are listed by status" "$dilate.responses | keys" '["200","400","403","406","413","415","500","503","504"]'
check_document "a 503 has its codes and Retry-After" \
    '.components.responses.Error503 | [.content[].schema.properties.code.enum, (.headers | keys)]' \
    '[["overloaded","shutting_down"],["Retry-After"]]'
check_contains "binary bodies are listed" "$(jq -c "$dilate.requestBody.content | keys" openapi.json)" \
    application/x-npy application/x-npz application/octet-stream
check_document "with no token file it has no security" '[.. | .security?, .securitySchemes? | values]' '[]'

for path in $(jq -r '.paths | with_entries(select(.value.get)) | keys[] | sub("{op}"; "dilate")' openapi.json |
    grep -vF '{region}'); do
    request "$path"
    check_equal "GET $path is served" "$status" 200
done

echo a-token-for-this-test >tokens
start_daemon --token-file tokens
request /openapi.json
check_error "it needs a token" 401 unauthorized
request /openapi.json -H 'Authorization: Bearer a-token-for-this-test'
cp reply.body openapi.json
check_document "it then declares bearer security, which health routes are free of" \
    "[.security, .components.securitySchemes.bearer.scheme, .paths[\"/healthz\"].get.security,
        $dilate.security, ($dilate.responses | has(\"401\"))]" '[[{"bearer":[]}],"bearer",[],null,true]'

finish
