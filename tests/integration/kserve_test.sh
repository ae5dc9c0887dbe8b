#!/bin/bash
# The command line that KServe gives a transformer, and config/sidecar's pipeline behind the paths that KServe calls.
source "$(dirname "$0")/lib.sh"

# settings_with FLAG...: prints three settings, or the error.
settings_with() {
    { TENSORD_WORKERS=4 "$tensord" "$@" --print-config | jq -c '[.port, .upstream, .workers]'; } 2>&1
}

appended=(--model_name classify --predictor_host classify-predictor.default --http_port 8080)
check_equal "KServe's flags" "$(settings_with "${appended[@]}")" '[8080,"http://classify-predictor.default",4]'
for concurrency_and_workers in '0 4' '1 1' '1000 4'; do
    read -r concurrency workers <<<"$concurrency_and_workers"
    check_contains "containerConcurrency $concurrency" "$(settings_with "${appended[@]}" --workers "$concurrency")" ",$workers]"
done
check_equal "flags that the manifest gives" \
    "$(settings_with --predictor_host=https://model:8443 --model_name=classify --protocol v2)" '[8000,"https://model:8443",4]'
check_contains "a protocol that is not spoken" "$(settings_with "${appended[@]}" --protocol grpc-v2)" '--protocol must be v2'
check_contains "a wrong port" "$(settings_with --model_name classify --http_port 70000)" '--http_port must be from 0 to 65535'
check_contains "a wrong concurrency" "$(settings_with "${appended[@]}" --workers many)" '--workers must be a whole number'
check_contains "elsewhere --workers keeps its range" "$(settings_with --workers 0)" 'from 1 to 256'

# The model's three classes are the colours, and its logits their means.
mkdir models
# shellcheck disable=SC2016 # These are a pipeline's references.
echo '{"arguments":["input"],"results":{"logits":"$means"},
    "steps":[{"name":"means","op":"reduce_mean","from":"input","args":{"axes":[2,3],"keepdims":false}}]}' >models/resnet50.json
start_daemon --pipelines models
post 'identity?format=png' '{"x":{"dtype":"uint8","data":[[[0,255,128]]]}}'
mv reply.body green.png
predictor=$daemon predictor_host=127.0.0.1:$port daemon=''
mv daemon.log predictor.log
trap 'kill -KILL "$predictor" 2>/dev/null; clean_up' EXIT

# The image sets the folder, and KServe the other variable. Only the two addresses differ from a cluster's.
cp -r "$root/config/pipelines" pipelines
cp "$root/config/sidecar/classify.json" pipelines
TENSORD_PIPELINES=pipelines INFERENCE_SERVICE_NAME=classify "$tensord" \
    --model_name classify --predictor_host "$predictor_host" --http_port 0 --workers 0 2>daemon.log &
daemon=$!
eventually has_started_or_exited
url=$(sed -n 's/.*listening on //p' daemon.log)

for path in /readyz /healthz /v2 /v2/health/{live,ready} /v2/models/classify{,/ready}; do
    request "$path" -H 'Host: classify-transformer.default'
    check_equal "GET $path" "$status" 200
done
request /v2/models/classify/infer -H 'Host: classify.default.example.com' -H 'Content-Type: application/json' \
    -d '{"inputs":[{"name":"image","datatype":"BYTES","shape":[1],"data":["'"$(base64 -w 0 green.png)"'"]}]}'
check_equal "a photo gets its classes" "$(jq -c '.outputs[]? | select(.name == "classes").data' reply.body)" '[1,2,0]'
kill "$predictor" && wait "$predictor"
post classify @green.png
check_error "without the predictor, a caller is told to retry" 503 overloaded

finish
