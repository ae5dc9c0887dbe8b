"""gather_elements, sort and embedding_bag."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import scipy.sparse
import torch

from bench.case import NUMPY, SCIPY, TORCH, Case, Shape, Variant, fresh_and_preallocated
from bench.inputs import coordinates, dense, describe
from bench.onnx_peer import onnx_variants


def gather_elements(shape: Shape, axis: int) -> Case:
    x = dense(shape, np.float32)
    indices = np.random.default_rng(0).integers(0, shape[axis], shape)
    tensors = {"x": x, "indices": indices}

    def variants() -> Iterator[Variant]:
        tensor, chosen = torch.from_numpy(x), torch.from_numpy(indices)
        yield Variant(NUMPY, "take_along_axis", lambda: np.take_along_axis(x, indices, axis))
        yield from fresh_and_preallocated(
            TORCH, "gather", lambda y: torch.gather(tensor, axis, chosen, out=y), (shape, x.dtype)
        )
        nodes = f"y = GatherElements<axis = {axis}>(x, indices)"
        yield from onnx_variants("GatherElements", nodes, tensors, {"y": x.dtype})

    summary = f"{describe(x)}, as many random indices on axis {axis}"
    return Case("gather_elements", summary, tensors, {"axis": axis}, ("y",), variants())


def sort(shape: Shape) -> Case:
    # No two are equal, so that NumPy's fastest sort, which is not stable, gives the same indices.
    random = np.random.default_rng(0)
    count = int(np.prod(shape))
    distinct = np.unique(random.standard_normal(2 * count, np.float32))
    x = random.permutation(distinct)[:count].reshape(shape)
    results = {"values": x.dtype, "indices": np.dtype(np.int64)}

    def by_argsort() -> tuple[np.ndarray, np.ndarray]:
        indices = x.argsort()
        return np.take_along_axis(x, indices, -1), indices

    def variants() -> Iterator[Variant]:
        tensor = torch.from_numpy(x)
        yield Variant(NUMPY, "argsort + take_along_axis", by_argsort)
        yield Variant(NUMPY, "sort + argsort", lambda: (np.sort(x), x.argsort()))
        yield Variant(TORCH, "sort", lambda: tuple(tensor.sort()))
        yield Variant(TORCH, "stable sort", lambda: tuple(tensor.sort(stable=True)))
        nodes = "values, indices = TopK<largest = 0>(x, k)"
        yield from onnx_variants("TopK", nodes, {"x": x}, results, k=[shape[-1]])

    return Case("sort", f"{describe(x)}, normally distributed", {"x": x}, {}, tuple(results), variants())


def embedding_bag(shape: Shape, bags: int, size: int) -> Case:
    table = dense(shape, np.float32)
    indices = coordinates(bags * size, shape[:1], "shuffled").ravel()
    bounds = np.arange(bags + 1) * size
    tensors = {"table": table, "indices": indices, "offsets": bounds[:-1]}

    def variants() -> Iterator[Variant]:
        rows, chosen, offsets = map(torch.from_numpy, tensors.values())
        by_bag = indices.reshape(bags, size)
        matrix = scipy.sparse.csr_array(
            (np.ones(indices.size, np.float32), indices, bounds), (bags, shape[0])
        )
        yield Variant(NUMPY, "take + sum", lambda: table.take(by_bag, 0).sum(1))
        yield Variant(SCIPY, "CSR product", lambda: matrix @ table)
        yield Variant(
            TORCH,
            "embedding_bag",
            lambda: torch.nn.functional.embedding_bag(chosen, rows, offsets, mode="sum"),
        )
        nodes = "rows = Gather(table, indices) y = ReduceSum<keepdims = 0>(rows, axes)"
        inputs = {"table": table, "indices": by_bag}
        yield from onnx_variants("Gather + ReduceSum", nodes, inputs, {"y": table.dtype}, axes=[1])

    summary = f"sums of {bags:,} bags of {size} random rows of {describe(table)}"
    return Case("embedding_bag", summary, tensors, {}, ("y",), variants(), tolerance=1e-5)


CASES: Mapping[str, Callable[[], Case]] = {
    "gather_elements": lambda: gather_elements((4096, 1000), 1),
    "sort": lambda: sort((4_000_000,)),
    "sort_rows": lambda: sort((4096, 1000)),
    "embedding_bag": lambda: embedding_bag((200_000, 128), 8192, 40),
}
