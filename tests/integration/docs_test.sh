#!/bin/bash
# The manual's examples give what the manual says, and its op reference is current.
source "$(dirname "$0")/lib.sh"

# Splits each sh block that calls the daemon into examples/LINE.command and examples/LINE.expected.
# An example runs to the end of its block, or to the end of the `# ` lines that give its output.
extract_examples() {
    rm -rf examples && mkdir examples
    awk '
        function end_example() {
            if (command != "") { starts[++count] = start; commands[count] = command; outputs[count] = output }
            command = output = ""
        }
        /^```sh$/ { inside = 1; count = calls = 0; next }
        !inside { next }
        /^```/ {
            end_example()
            for (i = 1; calls && i <= count; i++) {
                name = sprintf("examples/%04d", starts[i])
                printf "%s", commands[i] >(name ".command")
                printf "%s", outputs[i] >(name ".expected")
            }
            inside = 0
            next
        }
        /^# / { if (command != "") output = output substr($0, 3) "\n"; next }
        /^$/ { end_example(); next }
        {
            if (output != "") end_example()
            if (command == "") start = NR
            command = command $0 "\n"
            calls += /localhost:8000|build\/tensord/
        }' "$1"
}

# Any HTTP error fails an example that shows no output.
run_example() {
    local script options=(-s) fail=--fail-with-body
    script=$(<"$1.command")
    # curl refuses --fail-with-body beside an example's own -f.
    [[ $script != *'curl -f'* ]] || fail=--fail
    [[ -s $1.expected ]] || options+=("$fail")
    script=${script//8443/$spare_port}
    (cd page && bash -eo pipefail -c "curl() { command curl ${options[*]} \"\$@\"; }
        trap 'jobs -pr | xargs -r kill' EXIT
        ${script//localhost:8000/127.0.0.1:$port}" 2>&1 </dev/null)
}

# check_page PAGE FILE...: the files stand for those that the page expects its reader to have.
check_page() {
    local file example name output
    extract_examples "$root/$1"
    rm -rf page && mkdir -p page/build
    ln -s "$tensord" page/build/tensord && ln -s "$root/config" page/config
    for file in "${@:2}"; do cp "$file" page/; done
    for file in examples/*.command; do
        example=${file%.command}
        name="$1:$((10#${example#*/}))"
        if ! output=$(run_example "$example"); then
            fail "$name" "$(<"$file")" "$output"
        elif [[ -s $example.expected ]]; then
            check_equal "$name" "${output//$'\r'/}" "$(<"$example.expected")"
        else
            pass "$name"
        fi
    done
}

shopt -s nullglob
start_daemon
spare_port=$port
start_daemon --pipelines "$root/config/pipelines"
curl -sf -d '[[[255,0,0],[0,0,255]]]' "$url/v1/ops/resize_image?size=480,640&format=jpeg" -o photo.jpg
check_page README.md photo.jpg
check "README.md has an example" grep -rq curl examples
for page in "$root"/docs/*.md "$root"/docs/guides/*.md; do
    check_page "${page#"$root"/}"
done

"$root/tests/tools/op_reference.sh" "$url" >op-reference.md
check "docs/op-reference.md is current (make docs rewrites it)" diff "$root/docs/op-reference.md" op-reference.md
"$root/tests/tools/onnx_page.sh" "$tensord" "$root/docs/onnx.md" >onnx.md
check "docs/onnx.md lists the supported ops (make docs rewrites them)" diff "$root/docs/onnx.md" onnx.md

finish
