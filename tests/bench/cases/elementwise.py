"""The elementwise ops and where."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import numpy.typing as npt
import scipy.special
import torch

from bench.case import NUMPY, SCIPY, TORCH, Case, Shape, Variant, fresh_and_preallocated
from bench.inputs import dense, describe
from bench.onnx_peer import onnx_variants

FRAME = (1080, 1920, 3)
SQUARE = (2048, 2048)


def variants(
    node: str,
    inputs: Mapping[str, np.ndarray],
    dtype: npt.DTypeLike,
    in_numpy: Callable[..., object],
    in_torch: Callable[..., object],
    numpy_peer: str = NUMPY,
) -> Iterator[Variant]:
    """Both functions take the inputs in order, and `out`."""
    arrays = list(inputs.values())
    tensors = [torch.from_numpy(array) for array in arrays]
    result = (arrays[0].shape, dtype)
    name = node.partition("<")[0]
    yield from fresh_and_preallocated(numpy_peer, name.lower(), lambda y: in_numpy(*arrays, out=y), result)
    yield from fresh_and_preallocated(TORCH, name.lower(), lambda y: in_torch(*tensors, out=y), result)
    yield from onnx_variants(name, f"y = {node}({', '.join(inputs)})", inputs, {"y": np.dtype(dtype)})


def sub(shape: Shape) -> Case:
    a, b = dense(shape, np.float32), dense(shape[-1:], np.float32)
    inputs = {"a": a, "b": b}
    peers = variants("Sub", inputs, a.dtype, np.subtract, torch.sub)
    return Case("sub", f"{describe(a)} less {describe(b)}", inputs, {}, ("y",), peers)


def cast(shape: Shape) -> Case:
    x = dense(shape, np.uint8)
    peers = variants(
        "Cast<to = 1>", {"x": x}, np.float32, lambda x, out: np.copyto(out, x), lambda x, out: out.copy_(x)
    )
    return Case("cast", f"{describe(x)} to float32", {"x": x}, {"to": "float32"}, ("y",), peers)


def greater(shape: Shape, threshold: float) -> Case:
    a = dense(shape, np.float32)
    peers = variants("Greater", {"a": a, "b": np.array(threshold, np.float32)}, bool, np.greater, torch.gt)
    return Case("greater", f"{describe(a)} and a scalar", {"a": a}, {"b": threshold}, ("y",), peers)


def sigmoid(shape: Shape) -> Case:
    x = (dense(shape, np.float32) - 1.5) * 8
    peers = variants("Sigmoid", {"x": x}, x.dtype, scipy.special.expit, torch.sigmoid, SCIPY)
    return Case("sigmoid", describe(x), {"x": x}, {}, ("y",), peers, tolerance=1e-4)


def where(shape: Shape) -> Case:
    a = dense(shape, np.float32)
    inputs = {"condition": dense(shape, bool, 0.5), "a": a, "b": -a}

    def peers() -> Iterator[Variant]:
        def copy_twice(condition: np.ndarray, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
            np.copyto(out, b)
            np.copyto(out, a, where=condition)

        yield Variant(NUMPY, "np.where", lambda: np.where(*inputs.values()))
        yield from variants("Where", inputs, a.dtype, copy_twice, torch.where)

    return Case("where", f"{describe(a)}, a random mask", inputs, {}, ("y",), peers())


CASES: Mapping[str, Callable[[], Case]] = {
    "sub_channels": lambda: sub(FRAME),
    "cast_frame": lambda: cast(FRAME),
    "greater_scalar": lambda: greater(SQUARE, 1.5),
    "sigmoid": lambda: sigmoid(SQUARE),
    "where": lambda: where(SQUARE),
}
