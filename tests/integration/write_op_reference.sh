#!/bin/bash
# `make docs`: rewrites docs/op-reference.md from what the daemon says of its ops, and the list in docs/onnx.md.
source "$(dirname "$0")/lib.sh"

start_daemon
"$root/tests/tools/op_reference.sh" "$url" >op-reference.md || exit
stop_daemon >/dev/null
cp op-reference.md "$root/docs/" && echo "Wrote docs/op-reference.md"
"$root/tests/tools/onnx_page.sh" "$tensord" "$root/docs/onnx.md" >onnx.md || exit
cp onnx.md "$root/docs/" && echo "Wrote docs/onnx.md"
