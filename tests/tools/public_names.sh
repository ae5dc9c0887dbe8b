#!/bin/bash
# Usage: public_names.sh PROGRAM URL
# Lists the names that users' programs rely on, from a daemon that serves the shipped pipelines.
set -euo pipefail
export LC_ALL=C
url=$2

get() {
    curl -sSf "$url$1"
}

{
    "$1" --help | sed -n 's/^  \(--[a-z-]*\).*/flag \1/p'
    "$1" --print-config | jq -r 'keys[] | "setting \(.)"'
    get /v1/ops | jq -r '.ops[] | "op \(.name) " + ("takes \(.arguments[].name)", "gives \(.results[].name)")'
    get /metrics | sed -n 's/^# TYPE /metric /p'
    get /openapi.json | jq -r '
        (.paths | to_entries[] | select(.key | test("^/v1/ops/[a-z]") | not) |
            "route \(.value | keys[] | select(. == "get" or . == "post")) \(.key)"),
        "error \(.components.responses.Error.content[].schema.properties.code.enum[])"'
} | sort -u
