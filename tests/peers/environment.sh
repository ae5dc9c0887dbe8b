#!/bin/sh
# Prints the path of a Python that has the peers, and first creates its environment where that is missing.
set -eu

prefix=$("$(dirname "$0")/../conda.sh" peers python=3.12 'numpy>=2' scipy pytorch-cpu onnx onnxruntime safetensors \
    ml_dtypes torchvision onnxscript libopenblas pillow py-opencv 'libopencv=*=headless*' pyvips \
    tritonclient geventhttpclient python-rapidjson fastapi uvicorn uvloop httptools orjson matplotlib-base ruff)
echo "$prefix/bin/python"
