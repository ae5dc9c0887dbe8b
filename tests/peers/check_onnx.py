"""ONNX's own node tests, for the ops that follow ONNX. ONNX_OPS="gather top_k" keeps only those ops.

Tests of opsets after 21 apply too, as far as NEWEST_OPSET: up to there these ops only gained dtypes.
"""

import os
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy
from cases import DTYPES, assert_same

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
NEWEST_OPSET = 25
# Those of ONNX's test runner.
RELATIVE, RELATIVE_BFLOAT16, ABSOLUTE = 1e-3, 2**-6, 1e-7

# Each op's names for ONNX's inputs, in ONNX's order. Concat's are numbered.
INPUTS = {
    "reshape": "x shape",
    "squeeze": "x axes",
    "unsqueeze": "x axes",
    "slice": "x starts ends axes steps",
    "pad": "x pads constant_value axes",
    "concat": "",
    "tile": "x repeats",
    "expand": "x shape",
    "gather": "x indices",
    "gather_nd": "x indices",
    "scatter_nd": "x indices updates",
    "compress": "x condition",
    "where": "condition a b",
    "one_hot": "indices depth values",
    "top_k": "x k",
    "clip": "x min max",
    **dict.fromkeys(["shape", "transpose", "space_to_depth", "depth_to_space"], "x"),
    **dict.fromkeys(["argmax", "argmin", "cast", "not", "sigmoid", "softmax"], "x"),
    **dict.fromkeys(["add", "sub", "mul", "div", "and", "or"], "a b"),
    **dict.fromkeys(["equal", "less", "less_or_equal", "greater", "greater_or_equal"], "a b"),
    **dict.fromkeys(["abs", "neg", "sign", "floor", "ceil", "round", "relu", "leaky_relu"], "x"),
    **dict.fromkeys(["sqrt", "reciprocal", "exp", "log", "softplus", "tanh", "erf", "is_nan", "is_inf"], "x"),
    **dict.fromkeys(["sin", "cos", "tan", "asin", "acos", "atan", "bitwise_not"], "x"),
    **dict.fromkeys(["pow", "mod", "xor", "bit_shift", "bitwise_and", "bitwise_or", "bitwise_xor"], "a b"),
    **dict.fromkeys(["min", "max"], ""),
    "quantize_linear": "x y_scale y_zero_point",
    "dequantize_linear": "x x_scale x_zero_point",
    **dict.fromkeys(["reduce_sum", "reduce_mean", "reduce_min", "reduce_max"], "x axes"),
}
OUTPUTS = {"top_k": ["values", "indices"]}


@cache
def models_by_op():
    ops = {op.replace("_", ""): op for op in INPUTS}
    models = defaultdict(dict)
    for path in sorted(NODE_TESTS.glob("*/model.onnx")):
        model = onnx.load(path)
        nodes = model.graph.node
        if len(nodes) == 1 and not nodes[0].domain and (op := ops.get(nodes[0].op_type.lower())):
            models[op][path.parent] = model
    return models


def dtype_name(element_type):
    return onnx.helper.tensor_dtype_to_np_dtype(element_type).name


def has_our_dtypes(model):
    values = [*model.graph.input, *model.graph.output]
    return all(dtype_name(value.type.tensor_type.elem_type) in DTYPES for value in values)


def load_arrays(folder, kind, values):
    return {
        value.name: onnx.numpy_helper.to_array(onnx.load_tensor(folder / f"{kind}_{i}.pb"))
        for i, value in enumerate(values)
    }


def attribute_value(attribute):
    value = onnx.helper.get_attribute_value(attribute)
    if attribute.name in ("to", "output_dtype", "precision"):
        return dtype_name(value)
    return value.decode() if isinstance(value, bytes) else value


def assert_close(actual, expected, name):
    if "float" not in expected.dtype.name:
        assert_same(actual, expected, name)
        return
    got, wanted = (f"{array.dtype} {array.shape}" for array in (actual, expected))
    assert got == wanted, f"{name} is {got}, not {wanted}"
    relative = RELATIVE_BFLOAT16 if expected.dtype.name == "bfloat16" else RELATIVE
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), relative, ABSOLUTE, err_msg=name)


def node_test(daemon, op, model, folder):
    (node,) = model.graph.node
    (opset,) = (entry.version for entry in model.opset_import if not entry.domain)
    assert opset <= NEWEST_OPSET, f"see whether {node.op_type} changed its meaning up to opset {opset}"
    data_sets = sorted(folder.glob("test_data_set_*"))
    assert data_sets, f"{folder} has no data"
    names = INPUTS[op].split() or [f"x{i}" for i in range(len(node.input))]
    query = {attribute.name: attribute_value(attribute) for attribute in node.attribute}
    for data in data_sets:
        inputs = load_arrays(data, "input", model.graph.input)
        expected = load_arrays(data, "output", model.graph.output)
        # ONNX gives an input that is left out the name "".
        arrays = {names[i]: inputs[name] for i, name in enumerate(node.input) if name}
        results = daemon.post(op, safetensors.numpy.save(arrays), query).arrays()
        assert list(results) == OUTPUTS.get(op, ["y"]), f"the results are {list(results)}"
        for (name, actual), theirs in zip(results.items(), node.output, strict=True):
            assert_close(actual, expected[theirs], name)


def no_test(op):
    raise AssertionError(f"{NODE_TESTS} has no test that applies to {op}")


def checks(daemon):
    skipped = 0
    for op in os.environ.get("ONNX_OPS", "").replace(",", " ").split() or INPUTS:
        models = models_by_op()[op]
        usable = {folder: model for folder, model in models.items() if has_our_dtypes(model)}
        skipped += len(models) - len(usable)
        if not usable:
            yield op, partial(no_test, op)
        for folder, model in usable.items():
            yield folder.name, partial(node_test, daemon, op, model, folder)
    print(f"onnx {onnx.__version__}: skipped {skipped} node tests of dtypes that tensord lacks")
