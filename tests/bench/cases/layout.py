"""The shape and layout ops."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import numpy.typing as npt
import torch

from bench.case import NUMPY, TORCH, Case, Shape, Variant, fresh_and_preallocated, preallocated
from bench.inputs import commas, dense, describe
from bench.onnx_peer import onnx_variants


def reshape(shape: Shape, dtype: npt.DTypeLike, new_shape: Shape) -> Case:
    x = dense(shape, dtype)
    summary = f"{describe(x)} to {commas(new_shape)}"
    return Case("reshape", summary, {"x": x}, {"shape": new_shape}, ("y",), reshape_variants(x, new_shape))


def reshape_variants(x: np.ndarray, shape: Shape) -> Iterator[Variant]:
    tensor = torch.from_numpy(x)
    yield Variant(NUMPY, "reshape", lambda: x.reshape(shape))
    yield Variant(TORCH, "view", lambda: tensor.view(shape))
    yield from onnx_variants("Reshape", "y = Reshape(x, shape)", {"x": x}, {"y": x.dtype}, shape=shape)


def transpose(shape: Shape, dtype: npt.DTypeLike, perm: Shape) -> Case:
    x = dense(shape, dtype)
    summary = f"{describe(x)}, perm {commas(perm)}"
    return Case("transpose", summary, {"x": x}, {"perm": perm}, ("y",), transpose_variants(x, perm))


def transpose_variants(x: np.ndarray, perm: Shape) -> Iterator[Variant]:
    moved = x.transpose(perm)
    tensor = torch.from_numpy(moved)
    result = (moved.shape, x.dtype)
    yield from fresh_and_preallocated(NUMPY, "transpose", lambda y: np.copyto(y, moved), result)
    yield from fresh_and_preallocated(TORCH, "permute", lambda y: y.copy_(tensor), result)
    yield from onnx_variants("Transpose", f"y = Transpose<perm = {list(perm)}>(x)", {"x": x}, {"y": x.dtype})


def pad(shape: Shape, dtype: npt.DTypeLike, margins: Shape) -> Case:
    x = dense(shape, dtype)
    summary = f"{describe(x)}, zeros of {commas(margins)} on both sides"
    return Case("pad", summary, {"x": x}, {"pads": margins * 2}, ("y",), pad_variants(x, margins))


def pad_variants(x: np.ndarray, margins: Shape) -> Iterator[Variant]:
    tensor = torch.from_numpy(x)
    pairs = [(margin, margin) for margin in margins]
    last_first = [margin for pair in reversed(pairs) for margin in pair]
    inside = tuple(slice(margin, margin + size) for margin, size in zip(margins, x.shape, strict=True))
    result = (tuple(part.start + part.stop for part in inside), x.dtype)

    def assign(y: np.ndarray | torch.Tensor, source: np.ndarray | torch.Tensor) -> None:
        y[inside] = source
        for axis, part in enumerate(inside):
            if part.start:
                y[*inside[:axis], : part.start] = y[*inside[:axis], part.stop :] = 0

    yield Variant(NUMPY, "pad", lambda: np.pad(x, pairs))
    yield preallocated(NUMPY, "assignments", lambda y: assign(y, x), result)
    yield Variant(TORCH, "pad", lambda: torch.nn.functional.pad(tensor, last_first))
    yield preallocated(TORCH, "assignments", lambda y: assign(y, tensor), result)
    yield from onnx_variants("Pad", "y = Pad(x, pads)", {"x": x}, {"y": x.dtype}, pads=margins * 2)


def concat(shapes: Sequence[Shape], dtype: npt.DTypeLike, axis: int) -> Case:
    inputs = {f"x{i}": dense(shape, dtype) + i for i, shape in enumerate(shapes)}
    summary = f"{' and '.join(map(describe, inputs.values()))}, axis {axis}"
    return Case("concat", summary, inputs, {"axis": axis}, ("y",), concat_variants(inputs, axis))


def concat_variants(inputs: Mapping[str, np.ndarray], axis: int) -> Iterator[Variant]:
    arrays = list(inputs.values())
    tensors = [torch.from_numpy(x) for x in arrays]
    result = (np.concatenate(arrays, axis).shape, arrays[0].dtype)
    yield from fresh_and_preallocated(NUMPY, "concatenate", lambda y: np.concatenate(arrays, axis, y), result)
    yield from fresh_and_preallocated(TORCH, "cat", lambda y: torch.cat(tensors, axis, out=y), result)
    nodes = f"y = Concat<axis = {axis}>({', '.join(inputs)})"
    yield from onnx_variants("Concat", nodes, inputs, {"y": arrays[0].dtype})


CASES: Mapping[str, Callable[[], Case]] = {
    "reshape": lambda: reshape((16, 256, 64, 64), np.float32, (16, -1)),
    "transpose_image": lambda: transpose((1080, 1920, 3), np.uint8, (2, 0, 1)),
    "transpose_matrix": lambda: transpose((4096, 4096), np.float32, (1, 0)),
    "pad": lambda: pad((8, 64, 128, 128), np.float32, (0, 0, 1, 1)),
    "concat": lambda: concat([(16, 256, 26, 26), (16, 1024, 26, 26)], np.float32, 1),
}
