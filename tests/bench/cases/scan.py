"""The norms, the running sum, and the ops that cut a tensor up."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch

from bench.case import NUMPY, TORCH, Case, Shape, Variant, fresh_and_preallocated
from bench.cases.reduce import TOLERANCE
from bench.inputs import dense, describe
from bench.onnx_peer import onnx_variants

Variants = Callable[[np.ndarray, int], Iterator[Variant]]


def along(op: str, variants: Variants, shape: Shape, axis: int) -> Case:
    x = dense(shape, np.float32)
    query = {"axes" if op.startswith("reduce") else "axis": axis}
    return Case(op, f"{describe(x)}, axis {axis}", {"x": x}, query, ("y",), variants(x, axis), TOLERANCE)


def l2_variants(x: np.ndarray, axis: int) -> Iterator[Variant]:
    tensor = torch.from_numpy(x)
    yield Variant(NUMPY, "vecdot, sqrt", lambda: np.expand_dims(np.sqrt(np.vecdot(x, x, axis=axis)), axis))
    yield Variant(TORCH, "vector_norm", lambda: torch.linalg.vector_norm(tensor, dim=axis, keepdim=True))
    yield from onnx_variants("ReduceL2", "y = ReduceL2(x, axes)", {"x": x}, {"y": x.dtype}, axes=[axis])


def log_softmax_variants(x: np.ndarray, axis: int) -> Iterator[Variant]:
    tensor = torch.from_numpy(x)
    result = (x.shape, x.dtype)

    def in_place(y: np.ndarray) -> None:
        highest = x.max(axis, keepdims=True)
        np.exp(np.subtract(x, highest, out=y), out=y)
        np.subtract(x, highest + np.log(y.sum(axis, keepdims=True)), out=y)

    yield from fresh_and_preallocated(NUMPY, "max, exp, sum, log", in_place, result)
    yield from fresh_and_preallocated(
        TORCH, "log_softmax", lambda y: torch.log_softmax(tensor, axis, out=y), result
    )
    yield from onnx_variants("LogSoftmax", f"y = LogSoftmax<axis = {axis}>(x)", {"x": x}, {"y": x.dtype})


def cum_sum_variants(x: np.ndarray, axis: int) -> Iterator[Variant]:
    tensor = torch.from_numpy(x)
    result = (x.shape, x.dtype)
    yield from fresh_and_preallocated(NUMPY, "cumsum", lambda y: np.cumsum(x, axis, out=y), result)
    yield from fresh_and_preallocated(TORCH, "cumsum", lambda y: torch.cumsum(tensor, axis, out=y), result)
    yield from onnx_variants("CumSum", "y = CumSum(x, axis)", {"x": x}, {"y": x.dtype}, axis=axis)


def split(shape: Shape, axis: int, parts: int) -> Case:
    x = dense(shape, np.float32)
    names = tuple(f"y{i}" for i in range(parts))
    query = {"axis": axis, "num_outputs": parts}
    summary = f"{describe(x)}, axis {axis} into {parts}"
    return Case("split", summary, {"x": x}, query, names, split_variants(x, axis, names))


def split_variants(x: np.ndarray, axis: int, names: tuple[str, ...]) -> Iterator[Variant]:
    views = np.split(x, len(names), axis)
    tensors = torch.from_numpy(x).chunk(len(names), axis)
    results = [(view.shape, x.dtype) for view in views]

    def in_numpy(*parts: np.ndarray) -> None:
        for part, view in zip(parts, views, strict=True):
            np.copyto(part, view)

    def in_torch(*parts: torch.Tensor) -> None:
        for part, view in zip(parts, tensors, strict=True):
            part.copy_(view)

    yield from fresh_and_preallocated(NUMPY, "split, copyto", in_numpy, *results)
    yield from fresh_and_preallocated(TORCH, "chunk, copy_", in_torch, *results)
    node = f"{', '.join(names)} = Split<axis = {axis}, num_outputs = {len(names)}>(x)"
    yield from onnx_variants("Split", node, {"x": x}, dict.fromkeys(names, x.dtype))


CASES: Mapping[str, Callable[[], Case]] = {
    "reduce_l2": lambda: along("reduce_l2", l2_variants, (4096, 4096), 1),
    "log_softmax": lambda: along("log_softmax", log_softmax_variants, (1024, 8192), 1),
    "cum_sum": lambda: along("cum_sum", cum_sum_variants, (4096, 4096), 1),
    "split": lambda: split((8, 512, 2304), 2, 3),
}
