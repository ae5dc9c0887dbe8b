"""Graphs that others exported, from the folder of samples, against ONNX Runtime."""

import json
import os
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from cases import SkipError
from onnx_graphs import assert_outputs, post_graph, serving

# Sums of products are added in another order there.
RELATIVE, ABSOLUTE = 1e-4, 1e-5


def make_inputs(model, described):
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


def equals_runtime(runs, file, described):
    inputs = make_inputs(onnx.load_from_string(file), described)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(file, options)
    names = [output.name for output in session.get_outputs()]
    expected = dict(zip(names, session.run(None, inputs), strict=True))
    for run in runs:
        assert_outputs(run(inputs), expected, RELATIVE, ABSOLUTE)


def checks(daemon):
    folder = Path(os.environ.get("TENSOR_SAMPLES", "")) / "graphs"
    if not (folder / "inputs.json").is_file():
        raise SkipError(f"{folder} has no inputs.json; SAMPLES names the folder of samples")
    inputs = json.loads((folder / "inputs.json").read_text())
    paths = {f"sample{number}": path for number, path in enumerate(sorted(folder.glob("*.onnx")))}
    files = {name: path.read_bytes() for name, path in paths.items()}
    with serving(daemon, files) as call_served:
        for name, path in paths.items():
            runs = [partial(post_graph, daemon, files[name]), partial(call_served, name)]
            yield path.name, partial(equals_runtime, runs, files[name], inputs[path.name])
