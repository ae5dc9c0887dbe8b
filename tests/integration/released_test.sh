#!/bin/bash
# What a release promised still holds. The files under released/ are never edited; a release adds a folder.
source "$(dirname "$0")/lib.sh"

released=$root/tests/integration/released

start_daemon --pipelines "$root/config/pipelines"
"$root/tests/tools/public_names.sh" "$tensord" "$url" >names.txt || fail "the names can be listed"
for file in "$released"/*/names.txt; do
    check_equal "no name of ${file#"$released"/} is gone" "$(comm -23 "$file" names.txt 2>&1)" ""
done

expected='{"host":"127.0.0.1","port":8123,"workers":3,"max_queue":77,"max_body":"1536K","max_memory":"256M",
    "max_connections":200,"job_timeout":"90s","idle_timeout":"2m","drain_timeout":"1500ms","drain_delay":"0",
    "token_file":"tokens.txt","tls_cert":"chain.pem","tls_key":"key.pem","cors_origin":null,"pipelines":"pipelines",
    "simd":"off","log_level":"warn","log_format":"json"}'
"$tensord" --config "$released/0.1.0/settings.json" --print-config >settings.json
check "a settings file of 0.1.0 opens whole" jq -e ". + $expected == ." settings.json

start_daemon --pipelines "$released/0.1.0/pipelines"
post every_key '[5,6]'
check_equal "a pipeline file of 0.1.0 runs" "$(jq -c 'map_values(.data)' reply.body)" \
    '{"spread":[5,0,6],"places":[2,0],"values":[60,50]}'

"$tensord" --config "$released/0.2.0/settings.json" --print-config >settings.json
check "a settings file of 0.2.0 opens whole" jq -e ". + $expected + "'{"socket":"tensord.sock","memory_wait":"2s",
    "pipelines_poll":"5s","upstream":"https://127.0.0.1:8001/base","upstream_format":"json",
    "upstream_token_file":"upstream.txt","upstream_ca":"authorities.pem","shared_memory":"/tensord-"} == .' settings.json

# The daemon that is running stays, as the model server.
model_server=$daemon daemon=''
mv daemon.log model_server.log
trap 'kill -KILL "$model_server" 2>/dev/null; clean_up' EXIT
disown "$model_server"
start_daemon --pipelines "$released/0.2.0/pipelines" --upstream "$url"
post every_key '[1,8]'
check_equal "a pipeline file of 0.2.0 runs" "$(jq -c 'map_values(.data | flatten | join(" "))' reply.body)" \
    '{"scores.1":"2 4","label":"dog"}'

finish
