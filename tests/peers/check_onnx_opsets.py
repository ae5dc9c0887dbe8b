"""The ops whose meaning or form changed, in each opset from 9 on, against ONNX Runtime.

The node tests cover only an op's newest version. Each case here runs with its inputs given in the call, and
again with all but the first as initializers.
"""

from functools import partial

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from onnx_graphs import assert_outputs, post_graph

# The newest that ONNX Runtime has.
LAST = 23
RELATIVE, ABSOLUTE = 1e-4, 1e-5
RANDOM = np.random.default_rng(0)


def floats(*values):
    return np.array(values, np.float32)


def integers(*values):
    return np.array(values, np.int64)


def uniform(*shape, low=-2, high=2):
    return RANDOM.uniform(low, high, shape).astype(np.float32)


X = uniform(2, 3, 5, 7)
BOXES, SCORES = uniform(1, 20, 4, low=0), uniform(1, 2, 20)
REGIONS = [X, floats([0.5, 1, 4, 3], [1, 0, 6, 4]), integers(1, 0)]
GRID = uniform(2, 4, 4, 2, low=-1, high=1)
GROW, MIXED = floats(1, 1, 1.5, 2.3), floats(1, 1, 0.7, 1.6)
POOL = {"kernel_shape": [2, 3], "strides": [2, 2], "pads": [1, 1, 0, 1]}
REDUCTIONS = ["Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"]

# The op, its first and last opset, its inputs, its attributes, and its number of outputs.
CASES = [
    *(
        (op, 9, LAST, [X], axis, 1)
        for op in ("Softmax", "LogSoftmax")
        for axis in ({}, {"axis": 2}, {"axis": -1})
    ),
    ("Clip", 9, 10, [X], {"min": -0.5}, 1),
    ("Clip", 9, 10, [floats(-np.inf, 1, np.inf)], {}, 1),
    ("Clip", 11, LAST, [X, None, np.float32(0.5)], {}, 1),
    ("Pad", 9, 10, [X], {"pads": [0, 0, 1, -1, 0, 1, 2, 0], "value": 1.5}, 1),
    ("Pad", 9, 10, [X], {"pads": [0, 0, 1, 2, 0, 0, 2, 0], "mode": "reflect"}, 1),
    ("Pad", 11, LAST, [X, integers(0, 0, 1, -1, 0, 1, 2, 0), np.float32(3)], {}, 1),
    ("Slice", 9, 9, [X], {"starts": [1, -4], "ends": [1000, -1], "axes": [1, 3]}, 1),
    ("Slice", 10, LAST, [X, *np.array([[-1], [-1000], [2], [-2]], np.int32)], {}, 1),
    ("Split", 9, 12, [X], {"axis": 3, "split": [2, 5]}, 2),
    ("Split", 9, 17, [X], {"axis": 1}, 3),
    ("Split", 13, LAST, [X, integers(2, 0, 5)], {"axis": -1}, 3),
    ("Split", 18, LAST, [X], {"axis": 3, "num_outputs": 3}, 3),
    ("TopK", 9, 9, [X], {"k": 2, "axis": 2}, 2),
    ("TopK", 10, LAST, [X, integers(3)], {}, 2),
    ("Squeeze", 9, 12, [X[:1, :1]], {"axes": [1]}, 1),
    ("Squeeze", 9, LAST, [X[:1, :1]], {}, 1),
    ("Unsqueeze", 9, 12, [X], {"axes": [0, 5]}, 1),
    ("ReduceSum", 9, 12, [X], {"axes": [1, 3], "keepdims": 0}, 1),
    ("ReduceSum", 13, LAST, [(X * 9).astype(np.int32), integers(-1)], {}, 1),
    *((f"Reduce{kind}", 9, 17, [X], {"axes": [0, 2]}, 1) for kind in REDUCTIONS),
    *((f"Reduce{kind}", 18, LAST, [X, integers(-1)], {"keepdims": 0}, 1) for kind in REDUCTIONS),
    ("ArgMax", 9, LAST, [X.round()], {}, 1),
    ("OneHot", 9, LAST, [integers(0, 2, 7), np.int64(3), floats(-1, 4)], {"axis": 0}, 1),
    *(("Upsample", 9, 9, [X, GROW], {"mode": mode}, 1) for mode in ("nearest", "linear")),
    *(
        ("Resize", 10, 10, [X, by], {"mode": mode}, 1)
        for mode in ("nearest", "linear")
        for by in (GROW, MIXED)
    ),
    ("Resize", 11, 12, [X, floats(), floats(), integers(2, 3, 8, 4)], {"mode": "linear"}, 1),
    ("Resize", 11, 12, [X, floats(), MIXED], {"coordinate_transformation_mode": "tf_half_pixel_for_nn"}, 1),
    ("Resize", 11, LAST, [X, floats(), MIXED], {"mode": "cubic"}, 1),
    ("NonMaxSuppression", 10, LAST, [BOXES, SCORES], {}, 1),
    ("NonMaxSuppression", 10, LAST, [BOXES, SCORES, integers(5)], {}, 1),
    ("NonMaxSuppression", 10, LAST, [BOXES, SCORES, integers(50), floats(0.3), floats(0)], {}, 1),
    ("RoiAlign", 10, 21, REGIONS, {"output_height": 2, "output_width": 3}, 1),
    *(("GridSample", 16, 19, [X, GRID], {"mode": mode}, 1) for mode in ("bilinear", "bicubic")),
    ("MaxPool", 9, LAST, [X], POOL, 2),
    ("AveragePool", 9, LAST, [X], POOL, 1),
    ("GlobalAveragePool", 9, LAST, [X[0]], {}, 1),
    ("Scatter", 9, 10, [X[0, 0], integers([1, 0, 4]), floats([7, 8, 9])], {}, 1),
    ("Gemm", 9, LAST, [X[0, 0], X[0, 1], uniform(5)], {"transB": 1, "alpha": 0.5, "beta": 2.0}, 1),
    ("Flatten", 9, LAST, [X], {"axis": 4}, 1),
    ("DepthToSpace", 9, LAST, [uniform(1, 8, 2, 3)], {"blocksize": 2}, 1),
]


def make_model(op, opset, arrays, given, attributes, output_count):
    names = [f"x{i}" if array is not None else "" for i, array in enumerate(arrays)]
    outputs = [f"y{i}" for i in range(output_count)]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), None)
            for name, x in given.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [
            onnx.numpy_helper.from_array(np.asarray(array), name)
            for name, array in zip(names, arrays, strict=True)
            if name and name not in given
        ],
    )
    return helper.make_model(
        graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)]
    ).SerializeToString()


def equals_runtime(daemon, op, opset, arrays, attributes, output_count):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    for count in sorted({1, len(arrays)}):
        given = {f"x{i}": np.asarray(array) for i, array in enumerate(arrays[:count]) if array is not None}
        model = make_model(op, opset, arrays, given, attributes, output_count)
        expected = onnxruntime.InferenceSession(model, options).run(None, given)
        reply = post_graph(daemon, model, given)
        assert_outputs(reply, {f"y{i}": array for i, array in enumerate(expected)}, RELATIVE, ABSOLUTE)


def checks(daemon):
    for op, first, last, arrays, attributes, output_count in CASES:
        for opset in range(first, last + 1):
            check = partial(equals_runtime, daemon, op, opset, arrays, attributes, output_count)
            yield f"{op} of opset {opset} with {len(arrays)} inputs and {attributes}", check
