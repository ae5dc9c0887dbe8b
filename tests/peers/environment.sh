#!/bin/sh
# Prints the path of a Python that has the peers, and first creates its environment where that is missing.
set -eu

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tensord/peers
set -- python=3.12 'numpy>=2' scipy pytorch-cpu onnx onnxruntime safetensors ml_dtypes tritonclient \
    geventhttpclient python-rapidjson fastapi uvicorn uvloop httptools orjson matplotlib-base ruff

has_all() {
    for package; do
        set -- "$prefix/conda-meta/${package%%[=>]*}"-[0-9]*.json
        [ -e "$1" ] || return 1
    done
}

if ! has_all "$@"; then
    if ! command -v micromamba >/dev/null; then
        echo "The peers (NumPy, PyTorch and others) come from conda-forge, through micromamba." >&2
        echo "Install micromamba as the Mamba project's manual describes, put it on PATH, and try again." >&2
        exit 1
    fi
    action=create
    [ ! -d "$prefix/conda-meta" ] || action=install
    echo "Installing the peers from conda-forge into $prefix" >&2
    micromamba "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
fi
echo "$prefix/bin/python"
