"""The reduce ops and softmax."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import numpy.typing as npt
import torch

from bench.case import NUMPY, TORCH, Case, Shape, Variant, fresh_and_preallocated
from bench.inputs import dense, describe
from bench.onnx_peer import onnx_variants

# The peers add float32 in float32, some of them in order.
TOLERANCE = 1e-4

PEERS = {"reduce_sum": (np.sum, torch.sum, "ReduceSum"), "reduce_max": (np.max, torch.amax, "ReduceMax")}


def reduce(op: str, shape: Shape, dtype: npt.DTypeLike, axis: int) -> Case:
    x = dense(shape, dtype)
    tolerance = TOLERANCE if op == "reduce_sum" else 0.0
    variants = reduce_variants(op, x, axis)
    return Case(op, f"{describe(x)}, axis {axis}", {"x": x}, {"axes": axis}, ("y",), variants, tolerance)


def reduce_variants(op: str, x: np.ndarray, axis: int) -> Iterator[Variant]:
    in_numpy, in_torch, node = PEERS[op]
    tensor = torch.from_numpy(x)
    yield Variant(NUMPY, in_numpy.__name__, lambda: in_numpy(x, axis, keepdims=True))
    yield Variant(TORCH, in_torch.__name__, lambda: in_torch(tensor, axis, keepdim=True))
    yield from onnx_variants(node, f"y = {node}(x, axes)", {"x": x}, {"y": x.dtype}, axes=[axis])


def softmax(shape: Shape, dtype: npt.DTypeLike, axis: int) -> Case:
    x = (dense(shape, dtype) - 1.5) * 20
    summary = f"{describe(x)}, axis {axis}"
    return Case("softmax", summary, {"x": x}, {"axis": axis}, ("y",), softmax_variants(x, axis), TOLERANCE)


def softmax_variants(x: np.ndarray, axis: int) -> Iterator[Variant]:
    tensor = torch.from_numpy(x)
    result = (x.shape, x.dtype)

    def in_place(y: np.ndarray) -> None:
        np.exp(np.subtract(x, x.max(axis, keepdims=True), out=y), out=y)
        y *= 1 / y.sum(axis, keepdims=True)

    yield from fresh_and_preallocated(NUMPY, "max, exp, sum", in_place, result)
    yield from fresh_and_preallocated(TORCH, "softmax", lambda y: torch.softmax(tensor, axis, out=y), result)
    yield from onnx_variants("Softmax", f"y = Softmax<axis = {axis}>(x)", {"x": x}, {"y": x.dtype})


CASES: Mapping[str, Callable[[], Case]] = {
    "reduce_sum_last": lambda: reduce("reduce_sum", (4096, 4096), np.float32, 1),
    "reduce_sum_first": lambda: reduce("reduce_sum", (4096, 4096), np.float32, 0),
    "reduce_max": lambda: reduce("reduce_max", (4096, 4096), np.float32, 1),
    "softmax": lambda: softmax((1024, 8192), np.float32, 1),
    "softmax_channels": lambda: softmax((1, 21, 512, 512), np.float32, 1),
}
