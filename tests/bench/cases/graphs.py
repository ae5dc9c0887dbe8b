"""Graphs that others exported, from the folder of samples, served as they are, against ONNX Runtime."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import safetensors.numpy

from bench.case import ONNX, Case, Variant, garbage
from bench.machine import CPUS

FOLDER = Path(os.environ.get("TENSOR_SAMPLES", "")) / "graphs"
SKIPPED = f"Skipped: {FOLDER} has no inputs.json; SAMPLES names the folder of samples."
# Sums of products are added in another order there.
RELATIVE, ABSOLUTE = 1e-4, 1e-5


def make_inputs(model: onnx.ModelProto, described: Mapping[str, Any]) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    dtypes = {
        value.name: onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        for value in model.graph.input
    }
    return {
        name: np.array(
            how["values"] if "values" in how else random.uniform(*how["range"], how["shape"]), dtypes[name]
        )
        for name, how in described.items()
    }


def judge(_: str, theirs: np.ndarray, ours: np.ndarray) -> str | None:
    if (theirs.dtype, theirs.shape) != (ours.dtype, ours.shape):
        return f"is {theirs.dtype} {theirs.shape}, but tensord's is {ours.dtype} {ours.shape}"
    right = np.isclose(ours, theirs, RELATIVE, ABSOLUTE, True) if ours.dtype.kind == "f" else ours == theirs
    return None if right.all() else f"differs from tensord's in {np.count_nonzero(~right)} elements"


def variants_on(threads: int, file: bytes, inputs: Mapping[str, np.ndarray]) -> Iterator[Variant]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    yield Variant(ONNX, f"threads={threads}", lambda: tuple(session.run(None, inputs)), judge)

    buffers = tuple(garbage(y.shape, y.dtype) for y in session.run(None, inputs))
    binding = session.io_binding()
    for name, x in inputs.items():
        binding.bind_cpu_input(name, x)
    for output, y in zip(session.get_outputs(), buffers, strict=True):
        binding.bind_output(output.name, "cpu", 0, y.dtype, y.shape, y.ctypes.data)

    def run_bound() -> tuple[np.ndarray, ...]:
        session.run_with_iobinding(binding)
        return buffers

    yield Variant(ONNX, f"threads={threads}, preallocated", run_bound, judge)


def sample(path: Path, described: Mapping[str, Any]) -> Case:
    file = path.read_bytes()
    model = onnx.load_from_string(file)
    inputs = make_inputs(model, described)
    return Case(
        "sample",
        f"{len(model.graph.node)} nodes",
        inputs,
        {},
        tuple(output.name for output in model.graph.output),
        (variant for threads in sorted({1, CPUS}) for variant in variants_on(threads, file, inputs)),
        tolerance=RELATIVE,
        is_job=True,
        body=safetensors.numpy.save(inputs),
        files={"sample.onnx": file},
    )


def find_samples() -> dict[str, Callable[[], Case]]:
    listing = FOLDER / "inputs.json"
    described = json.loads(listing.read_text()) if listing.is_file() else {}
    return {Path(name).stem: partial(sample, FOLDER / name, described[name]) for name in sorted(described)}


CASES = find_samples()
