"""gather, gather_nd, scatter_nd, compress and one_hot."""

from collections.abc import Iterator

import numpy as np
import torch

from bench.case import NUMPY, TORCH, Case, Shape, Variant, fresh_and_preallocated
from bench.inputs import coordinates, dense, describe
from bench.onnx_peer import onnx_variants


def gather(shape: Shape, rows: int) -> Case:
    x = dense(shape, np.float32)
    indices = coordinates(rows, shape[:1], "shuffled").ravel()
    tensors = {"x": x, "indices": indices}
    result = ((rows, *shape[1:]), x.dtype)

    def variants() -> Iterator[Variant]:
        table, chosen = torch.from_numpy(x), torch.from_numpy(indices)
        # With mode="raise", take fills a buffer of its own and copies it.
        yield from fresh_and_preallocated(NUMPY, "take", lambda y: x.take(indices, 0, y, "wrap"), result)
        yield from fresh_and_preallocated(
            TORCH, "index_select", lambda y: torch.index_select(table, 0, chosen, out=y), result
        )
        yield from onnx_variants("Gather", "y = Gather(x, indices)", tensors, {"y": x.dtype})

    return Case("gather", f"{rows:,} random rows of {describe(x)}", tensors, {}, ("y",), variants())


def gather_nd(shape: Shape, points: int) -> Case:
    x = dense(shape, np.float32)
    indices = coordinates(points, shape, "shuffled")
    tensors = {"x": x, "indices": indices}

    def variants() -> Iterator[Variant]:
        tensor, columns = torch.from_numpy(x), tuple(torch.from_numpy(indices).T)
        yield Variant(NUMPY, "advanced indexing", lambda: x[tuple(indices.T)])
        yield Variant(
            NUMPY, "ravel_multi_index + take", lambda: x.take(np.ravel_multi_index(indices.T, shape))
        )
        yield Variant(TORCH, "advanced indexing", lambda: tensor[columns])
        yield from onnx_variants("GatherND", "y = GatherND(x, indices)", tensors, {"y": x.dtype})

    return Case("gather_nd", f"{points:,} random points of {describe(x)}", tensors, {}, ("y",), variants())


def scatter_add(size: int, points: int) -> Case:
    x, updates = dense((size,), np.float32), dense((points,), np.float32)
    indices = coordinates(points, x.shape, "shuffled")
    tensors = {"x": x, "indices": indices, "updates": updates}

    def add_at(y: np.ndarray) -> None:
        np.copyto(y, x)
        np.add.at(y, indices.ravel(), updates)

    def variants() -> Iterator[Variant]:
        start, places, added = map(torch.from_numpy, (x, indices.ravel(), updates))
        result = (x.shape, x.dtype)
        yield from fresh_and_preallocated(NUMPY, "add.at", add_at, result)
        yield from fresh_and_preallocated(
            TORCH, "scatter_add", lambda y: torch.scatter_add(start, 0, places, added, out=y), result
        )
        nodes = 'i = Squeeze(indices) y = ScatterElements<reduction = "add">(x, i, updates)'
        yield from onnx_variants("ScatterElements", nodes, tensors, {"y": x.dtype})

    summary = f"{points:,} random points added to {describe(x)}"
    return Case("scatter_nd", summary, tensors, {"reduction": "add"}, ("y",), variants(), tolerance=1e-6)


def compress(size: int, density: float) -> Case:
    x, condition = dense((size,), np.float32), dense((size,), np.uint8, density) != 0
    tensors = {"x": x, "condition": condition}

    def variants() -> Iterator[Variant]:
        tensor, mask = torch.from_numpy(x), torch.from_numpy(condition)
        yield Variant(NUMPY, "boolean indexing", lambda: x[condition])
        yield Variant(NUMPY, "compress", lambda: x.compress(condition))
        yield Variant(TORCH, "masked_select", lambda: torch.masked_select(tensor, mask))
        yield from onnx_variants("Compress", "y = Compress(x, condition)", tensors, {"y": x.dtype})

    return Case("compress", f"{describe(x)}, {density:.0%} kept", tensors, {}, ("y",), variants())


def one_hot(count: int, depth: int) -> Case:
    indices = coordinates(count, (depth,), "shuffled").ravel()
    tensors = {"indices": indices, "values": np.array([0, 1], np.float32)}
    result = ((count, depth), np.dtype(np.float32))

    def assign(y: np.ndarray) -> None:
        y.view(np.uint8).fill(0)
        y[np.arange(count), indices] = 1

    def variants() -> Iterator[Variant]:
        column = torch.from_numpy(indices)[:, None]
        yield from fresh_and_preallocated(NUMPY, "fill + assignment", assign, result)
        yield from fresh_and_preallocated(
            TORCH, "zero_ + scatter_", lambda y: y.zero_().scatter_(1, column, 1), result
        )
        yield from onnx_variants(
            "OneHot", "y = OneHot(indices, depth, values)", tensors, {"y": result[1]}, depth=depth
        )

    return Case(
        "one_hot",
        f"{count:,} labels to float32, depth {depth}",
        tensors,
        {"depth": depth},
        ("y",),
        variants(),
    )


CASES = {
    "gather": lambda: gather((30_000, 768), 8192),
    "gather_nd": lambda: gather_nd((16, 512, 512), 1_000_000),
    "scatter_nd": lambda: scatter_add(1_000_000, 1_000_000),
    "compress": lambda: compress(4_000_000, 0.5),
    "one_hot": lambda: one_hot(250_000, 21),
}
