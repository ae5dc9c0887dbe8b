"""argwhere, dilate and reorg at any shape and dtype."""

import itertools
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import torch
from peers import darknet

from bench.case import DARKNET, NUMPY, TORCH, Case, Shape, Variant, fresh_and_preallocated, preallocated
from bench.flat_keys import INT64, numpy_divmod, numpy_unravel
from bench.inputs import commas, dense, describe
from bench.onnx_peer import onnx_variants


def argwhere(shape: Shape, dtype: npt.DTypeLike, density: float) -> Case:
    x = dense(shape, dtype, density)
    summary = f"{describe(x)}, {density * 100:g}% non-zero, int64 indices"
    return Case("argwhere", summary, {"x": x}, {"index_dtype": "int64"}, ("indices",), argwhere_variants(x))


def argwhere_variants(x: np.ndarray) -> Iterator[Variant]:
    tensor = torch.from_numpy(x)
    result = ((int(np.count_nonzero(x)), x.ndim), INT64)

    def positions() -> np.ndarray:
        return np.flatnonzero(x if x.dtype == bool else x != 0)

    yield Variant(NUMPY, "nonzero + stack", lambda: np.stack(np.nonzero(x), axis=1))
    yield Variant(
        NUMPY, "flatnonzero + unravel_index", lambda: np.stack(np.unravel_index(positions(), x.shape), 1)
    )
    yield preallocated(
        NUMPY, "flatnonzero + divmod", lambda out: numpy_divmod(positions(), x.shape, out), result
    )
    yield from fresh_and_preallocated(
        NUMPY, "flatnonzero + floor_divide", lambda out: numpy_unravel(positions(), x.shape, out), result
    )
    yield Variant(TORCH, "nonzero", lambda: torch.nonzero(tensor).contiguous())
    yield preallocated(TORCH, "nonzero", lambda out: torch.nonzero(tensor, out=out), result)
    yield from onnx_variants("NonZero + Transpose", "t = NonZero(x) y = Transpose(t)", {"x": x}, {"y": INT64})


def dilate(shape: Shape, dtype: npt.DTypeLike, strides: Shape) -> Case:
    x = dense(shape, dtype)
    summary = f"{describe(x)}, strides {commas(strides)}"
    return Case("dilate", summary, {"x": x}, {"strides": strides}, ("y",), dilate_variants(x, strides))


def dilate_variants(x: np.ndarray, strides: Shape) -> Iterator[Variant]:
    """A kept buffer is cleared on every run, since the last request may have had other strides."""
    tensor = torch.from_numpy(x)
    shape = tuple((size - 1) * stride + 1 for size, stride in zip(x.shape, strides, strict=True))
    spread = tuple(slice(None, None, stride) for stride in strides)

    def numpy_spread(y: np.ndarray) -> np.ndarray:
        y[spread] = x
        return y

    def numpy_refill(y: np.ndarray) -> None:
        y.view(np.uint8).fill(0)
        y[spread] = x

    def torch_refill(y: torch.Tensor) -> None:
        y.zero_()[spread] = tensor

    yield Variant(NUMPY, "zeros + strided assignment", lambda: numpy_spread(np.zeros(shape, x.dtype)))
    yield preallocated(NUMPY, "fill + strided assignment", numpy_refill, (shape, x.dtype))
    yield from fresh_and_preallocated(TORCH, "zero_ + strided assignment", torch_refill, (shape, x.dtype))
    yield from onnx_variants(
        "Pad + Slice",
        "a = Reshape(x, split) b = Pad(a, pads) c = Reshape(b, padded) y = Slice(c, starts, ends)",
        {"x": x},
        {"y": x.dtype},
        split=[part for size in x.shape for part in (size, 1)],
        pads=[0, 0] * x.ndim + [part for stride in strides for part in (0, stride - 1)],
        padded=np.multiply(x.shape, strides),
        starts=[0] * x.ndim,
        ends=shape,
    )


def reorg(shape: Shape, dtype: npt.DTypeLike, stride: int) -> Case:
    x = dense(shape, dtype)
    summary = f"{describe(x)}, stride {stride}"
    return Case("reorg", summary, {"x": x}, {"stride": stride}, ("y",), reorg_variants(x, stride))


def reorg_variants(x: np.ndarray, s: int) -> Iterator[Variant]:
    n, c, h, w = x.shape
    split, shape = (n, c // s**2, h, s, w, s), (n, c * s**2, h // s, w // s)
    moved = x.reshape(split).transpose(0, 3, 5, 1, 2, 4)
    tensor = torch.from_numpy(moved)
    result = (shape, x.dtype)

    def by_phase(y: np.ndarray) -> None:
        for image, row, column in itertools.product(range(n), range(s), range(s)):
            y.reshape(moved.shape)[image, row, column] = moved[image, row, column]

    yield from fresh_and_preallocated(
        NUMPY, "transpose", lambda y: np.copyto(y.reshape(moved.shape), moved), result
    )
    yield preallocated(NUMPY, "a slice for each phase", by_phase, result)
    yield from fresh_and_preallocated(TORCH, "permute", lambda y: y.view(moved.shape).copy_(tensor), result)
    nodes = "a = Reshape(x, split) b = Transpose<perm = [0, 3, 5, 1, 2, 4]>(a) y = Reshape(b, shape)"
    yield from onnx_variants("Transpose", nodes, {"x": x}, {"y": x.dtype}, split=split, shape=shape)
    nodes = f"a = Reshape(x, split) b = SpaceToDepth<blocksize = {s}>(a) y = Reshape(b, shape)"
    images = (n, c // s**2, h * s, w * s)
    yield from onnx_variants("SpaceToDepth", nodes, {"x": x}, {"y": x.dtype}, split=images, shape=shape)
    if x.dtype == np.float32 and darknet.LIBRARY.exists():
        yield preallocated(DARKNET, "reorg_cpu", lambda y: darknet.reorg(x, s, y), result)
