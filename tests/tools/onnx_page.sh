#!/bin/sh
# Prints the manual's page on ONNX, with the table of ops at its end written anew from the daemon's own.
set -eu

if [ $# -ne 2 ]; then
    echo "usage: $0 PROGRAM PAGE" >&2
    exit 2
fi
header='| first opset | ops |'
ops=$("$1" --onnx-ops)

sed "/^$header\$/,\$d" "$2"
printf '%s\n|---|---|\n' "$header"
printf '%s\n' "$ops" | LC_ALL=C sort -k2,2n -k1,1 | awk '
    $2 != opset { printf "%s| %s | `%s`", (NR > 1 ? " |\n" : ""), $2, $1; opset = $2; next }
    { printf ", `%s`", $1 }
    END { print " |" }'
