#!/bin/bash
# What docs/install.md promises of the image, seen in its files and in a running container.
source "$(dirname "$0")/../integration/lib.sh"
source "$root/tests/image/engine.sh"

chmod a+rx .
files=$IMAGE_FOLDER/root

size=$(tar -c -C "$files" . | wc -c)
check "its $size bytes are under 30 MB" test "$size" -lt 30000000

check_equal "it exposes its port" "$(image_config '.ExposedPorts | keys[]')" 8000/tcp

: >daemon.log
run_container published 2>daemon.log &
daemon=$!
eventually has_started_or_exited
check_contains "it listens on every address" "$(<daemon.log)" 'listening on http://0.0.0.0:8000'
url=http://$published_address:8000
process=/proc/$(container_pid "$daemon")

# process_status FIELD
process_status() {
    sed -n "s/^$1:\t//p" "$process/status"
}

read -r resident _ < <(process_status VmRSS)
check "idle, its $resident KiB are under 15 MiB" test "$resident" -lt $((15 * 1024))
check_equal "its user and group" "$(process_status '[UG]id' | tr '\t' '\n' | sort -u)" 65532
check_match "it has no capability" "$(process_status CapEff)" '^0+$'
check_match "the daemon is PID 1" "$(process_status Name) $(process_status NSpid)" $'^tensord .*\t1$'
check_match "its root is read-only" "$(awk '$5 == "/" { print $6 }' "$process/mountinfo")" '^ro(,|$)'

loader=$(find "$files" -name 'ld-linux*' -printf '/%P')
libraries=$(run_beside "$daemon" "$loader" --list /usr/bin/tensord | grep -o '/[^ ]*')
shipped=$(cd "$root/config" && printf '/usr/share/tensord/%s\n' pipelines/*.json)
list=/usr/share/doc/tensord/packages.tsv
packages=$(tail -n +2 "$files$list" | cut -f 1)
notices=$(xargs printf '/usr/share/doc/%s/copyright\n' <<<"$packages")
check_equal "it holds the daemon, its libraries, the certificates, the pipelines and the notices, and nothing else" \
    "$(find "$files" ! -type d ! -path '*/usr/share/common-licenses/*' -printf '/%P\n' | sort)" \
    "$(printf '%s\n' /usr/bin/tensord /etc/ssl/certs/ca-certificates.crt "$libraries" "$shipped" $list "$notices" | sort)"

check_equal "each package has a version and a source" \
    "$(tail -n +2 "$files$list" | grep -vP '^(\S+\t\d\S*)\t(?1)$')" ''
# Some that the daemon links, some that only its libraries do, and those of which ldd sees nothing.
for package in libc6 libmicrohttpd12 libgnutls30 libgmp10 libssl3 ca-certificates \
    libwebp-dev libnanopb-dev libfast-float-dev libdragonbox-dev libdivide-dev libsleef-dev 'libstdc++-12-dev'; do
    check "it lists $package" grep -qxF "$package" <<<"$packages"
done
mapfile -t licences < <(cat "$files"/usr/share/doc/*/copyright | grep -oP '/usr/share/common-licenses/[\w.-]*\w' | sort -u)
check "it has the licences that the notices point to" env -C "$files" stat --dereference "${licences[@]#/}"

for file in $shipped; do
    name=$(basename "$file" .json)
    request "/v1/ops/$name"
    expected=$(jq -c .example.reply reply.body)
    post "$name" "$(jq -c .example "$files$file")"
    check_equal "it serves the pipeline $name" "$status $(jq -c . reply.body)" "200 $expected"
done

check_equal "its HEALTHCHECK needs no shell" "$(image_config '.Healthcheck.Test[0]')" CMD
mapfile -t health_command < <(image_config '.Healthcheck.Test[1:][]')
check "and passes" run_beside "$daemon" "${health_command[@]}"
output=$(run_beside "$daemon" "${health_command[@]}" --port 8001 2>&1)
check_contains "but not where no daemon answers" "$? $output" '1 tensord: no healthy daemon'

# "100 Continue" shows that the daemon has begun the request.
exec {socket}<>"/dev/tcp/$published_address/8000"
send_head "$socket" identity 3 'Expect: 100-continue'
read -r -t 30 continued <&"$socket" && read -r -t 30 <&"$socket"
check_contains "a request is in flight" "$continued" '100 Continue'
kill -TERM "$daemon"
check "SIGTERM starts the drain" eventually grep -q 'draining after SIGTERM' daemon.log
printf 123 >&"$socket"
receive "$socket"
check_reply "the request is answered" '{"x":{"dtype":"int64","shape":[],"data":123}}'
await_exit "and the container exits with 0"

finish
