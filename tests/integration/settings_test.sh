#!/bin/bash
# Flags, variables and the settings file.
source "$(dirname "$0")/lib.sh"

# setting KEY FLAG...
setting() {
    "$tensord" --print-config "${@:2}" | jq -r ".$1"
}

# check_refused FRAGMENT FLAG...
check_refused() {
    local output
    output=$(timeout 20 "$tensord" "${@:2}" 2>&1 >/dev/null)
    check_contains "refused: ${*:2} ($1)" "status $?: $output" 'status 2: ' "$1"
}

check_equal "defaults" "$("$tensord" --print-config | jq -c '[.host, .port, .max_queue, .simd, .log_level, .log_format]')" \
    '["127.0.0.1",8000,1024,"auto","info","text"]'
check_equal "max_body is 1G by default" "$(setting max_body)" "$(setting max_body --max-body 1G)"

echo '{"max_queue": 3, "workers": 5}' >settings.json
check_equal "a file" "$(setting max_queue --config settings.json)" 3
check_equal "a variable beats the file" "$(TENSORD_MAX_QUEUE=4 setting max_queue --config settings.json)" 4
check_equal "a flag beats both" "$(TENSORD_MAX_QUEUE=4 setting max_queue --max-queue 5 --config settings.json)" 5
check_equal "other keys of the file stay" "$(setting workers --max-queue 5 --config settings.json)" 5
check_equal "--flag=value" "$(setting max_queue --max-queue=6)" 6

for pair in 3K:3072 3Ki:3072 3M:3145728 3Mi:3145728 5G:5368709120 5Gi:5368709120; do
    check_equal "the size ${pair%:*}" "$(setting max_body --max-body "${pair%:*}")" \
        "$(setting max_body --max-body "${pair#*:}")"
done
check "sizes that differ print differently" test "$(setting max_body --max-body 3K)" != "$(setting max_body --max-body 3000)"
check_equal "times" "$(setting job_timeout --job-timeout 2m) $(setting job_timeout --job-timeout 120s)" \
    "$(setting job_timeout --job-timeout 120000ms) $(setting job_timeout --job-timeout 120000ms)"

"$tensord" --print-config --max-body 5M --workers 3 --job-timeout 1500ms >printed.json
check "--print-config can be read back" diff printed.json <("$tensord" --print-config --config printed.json)
check "the sample settings are valid" "$tensord" --print-config --config "$root/config/tensord.json"
mapfile -t flags < <(jq -r 'keys[] | "--" + gsub("_"; "-")' printed.json)
check_contains "--help names every setting" "$("$tensord" --help)" "${flags[@]}" --config --health-check
check_match "--version" "$("$tensord" --version)" '^tensord [0-9]+\.[0-9]+\.[0-9]+'

check_refused --colour --colour red
check_refused stray stray
check_refused port --port
check_refused 65536 --port 65536
check_refused 80x --port 80x
check_refused workers --workers 0
check_refused -1 --max-queue -1
check_refused 12Q --max-body 12Q
check_refused 99999999999999G --max-body 99999999999999G
check_refused soon --job-timeout soon
check_refused auto --simd maybe
check_refused loud --log-level loud
TENSORD_MAX_BODY=lots check_refused TENSORD_MAX_BODY
check_refused absent.json --config absent.json
for pair in 'max_bodi {"max_bodi": 1}' 'port {"port": true}' 'port {"port": 1, "port": 2}' 'bad.json {"port": ' \
    'bad.json [1]'; do
    echo "${pair#* }" >bad.json
    check_refused "${pair%% *}" --config bad.json
done

TENSORD_COLOUR=red start_daemon
check_contains "an unknown variable only warns" "$(<daemon.log)" TENSORD_COLOUR
check_equal "the variables of a Kubernetes Service are ignored" \
    "$(TENSORD_PORT=tcp://127.0.0.1:80 TENSORD_SERVICE_HOST=127.0.0.1 TENSORD_SERVICE_PORT=80 \
        TENSORD_PORT_80_TCP_PROTO=tcp setting port 2>&1)" 8000

output=$(timeout 20 "$tensord" --port "$port" 2>&1)
check_match "a port in use stops the start" "$? $output" "^[12] .*$port"

check "--health-check passes while the daemon serves" "$tensord" --health-check --port "$port"
stop_daemon
"$tensord" --health-check --port "$port" 2>/dev/null
check_equal "--health-check fails once it has stopped" $? 1

if grep -qs '^0\{31\}1 ' /proc/net/if_inet6; then
    start_daemon --host ::1
    request /healthz
    check_equal "IPv6" "$status $url" "200 http://[::1]:$port"
else
    skip "IPv6" "this machine has no ::1"
fi

finish
