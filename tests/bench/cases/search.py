"""argmax and top_k."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import numpy.typing as npt
import torch

from bench.case import NUMPY, TORCH, Case, Shape, Variant
from bench.inputs import dense, describe
from bench.onnx_peer import onnx_variants


def argmax(shape: Shape, dtype: npt.DTypeLike, axis: int) -> Case:
    x = dense(shape, dtype)
    summary = f"{describe(x)}, axis {axis}"
    return Case("argmax", summary, {"x": x}, {"axis": axis}, ("y",), argmax_variants(x, axis))


def argmax_variants(x: np.ndarray, axis: int) -> Iterator[Variant]:
    tensor = torch.from_numpy(x)
    yield Variant(NUMPY, "argmax", lambda: x.argmax(axis, keepdims=True))
    yield Variant(TORCH, "argmax", lambda: tensor.argmax(axis, keepdim=True))
    yield Variant(TORCH, "max", lambda: tensor.max(axis, keepdim=True).indices)
    yield from onnx_variants("ArgMax", f"y = ArgMax<axis = {axis}>(x)", {"x": x}, {"y": np.dtype(np.int64)})


def top_k(size: int, k: int) -> Case:
    # No two are equal, since the peers order equals as they like.
    x = np.random.default_rng(0).permutation(size).astype(np.float32)
    return Case(
        "top_k", f"{k} of {describe(x)}", {"x": x}, {"k": k}, ("values", "indices"), top_k_variants(x, k)
    )


def top_k_variants(x: np.ndarray, k: int) -> Iterator[Variant]:
    def by_partition() -> tuple[np.ndarray, np.ndarray]:
        best = np.argpartition(x, -k)[-k:]
        best = best[np.argsort(-x[best])]
        return x[best], best

    tensor = torch.from_numpy(x)
    results = {"values": x.dtype, "indices": np.dtype(np.int64)}
    yield Variant(NUMPY, "argpartition + argsort", by_partition)
    yield Variant(TORCH, "topk", lambda: tuple(tensor.topk(k)))
    yield from onnx_variants("TopK", "values, indices = TopK(x, k)", {"x": x}, results, k=[k])


CASES: Mapping[str, Callable[[], Case]] = {
    "argmax_channels": lambda: argmax((1, 21, 512, 512), np.float32, 1),
    "argmax_last": lambda: argmax((4096, 1000), np.float32, 1),
    "top_k": lambda: top_k(1_000_000, 100),
}
