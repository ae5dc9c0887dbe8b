"""The sparse catalogue. Every peer starts from the same coordinates, and most skip tensord's bounds check."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import scipy.sparse
import torch

from bench.case import NUMPY, SCIPY, TORCH, Case, Results, Shape, Variant
from bench.inputs import Order, commas, coordinates, dense, describe

# The peers add in float32, and tensord in float64.
ROUNDING = 1e-5

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")


class Entries:
    """A float32 sparse matrix, with its coordinates laid out beforehand as each side wants them."""

    def __init__(self, count: int, shape: Shape, order: Order) -> None:
        self.shape = shape
        self.tensors = {"indices": coordinates(count, shape, order), "values": dense((count,), np.float32)}
        self.summary = f"{count:,} {order} float32 entries in [{commas(shape)}]"
        self.by_axis = self.tensors["indices"].T.copy()
        self.narrow = tuple(self.by_axis.astype(np.int32))

    def scipy(self) -> scipy.sparse.coo_array:
        return scipy.sparse.coo_array((self.tensors["values"], self.narrow), self.shape)

    def torch(self) -> torch.Tensor:
        indices, values = torch.from_numpy(self.by_axis), torch.from_numpy(self.tensors["values"])
        return torch.sparse_coo_tensor(indices, values, self.shape, check_invariants=False)


def sparse_coalesce(count: int, shape: Shape) -> Case:
    entries = Entries(count, shape, "shuffled")

    def scipy_through_csr() -> Results:
        merged = entries.scipy().tocsr().tocoo(copy=False)
        return np.stack(merged.coords, axis=1, dtype=np.int64), merged.data

    def torch_coalesce() -> Results:
        merged = entries.torch().coalesce()
        return merged.indices().T.contiguous(), merged.values()

    variants = [
        Variant(SCIPY, "tocsr + tocoo", scipy_through_csr),
        Variant(TORCH, "coalesce", torch_coalesce),
    ]
    results = ("indices", "values")
    return Case(
        "sparse_coalesce", entries.summary, entries.tensors, {"shape": shape}, results, variants, ROUNDING
    )


def sparse_to_csr(count: int, shape: Shape) -> Case:
    entries = Entries(count, shape, "shuffled")
    matrix = entries.scipy()

    def scipy_tocsr() -> Results:
        rows = matrix.tocsr()
        return rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data

    def torch_to_csr() -> Results:
        rows = entries.torch().to_sparse_csr()
        return rows.crow_indices(), rows.col_indices(), rows.values()

    variants = [Variant(SCIPY, "tocsr", scipy_tocsr), Variant(TORCH, "to_sparse_csr", torch_to_csr)]
    results = ("indptr", "columns", "values")
    return Case(
        "sparse_to_csr", entries.summary, entries.tensors, {"shape": shape}, results, variants, ROUNDING
    )


def sparse_to_dense(count: int, shape: Shape) -> Case:
    entries = Entries(count, shape, "shuffled")
    matrix, tensor = entries.scipy(), entries.torch()
    out = np.empty(shape, np.float32)

    def numpy_bincount() -> np.ndarray:
        places = entries.by_axis[0] * shape[1] + entries.by_axis[1]
        return np.bincount(places, entries.tensors["values"], out.size).astype(np.float32).reshape(shape)

    variants = [
        Variant(NUMPY, "bincount", numpy_bincount),
        Variant(SCIPY, "toarray", lambda: matrix.toarray(out=out)),
        Variant(TORCH, "to_dense", tensor.to_dense),
    ]
    return Case(
        "sparse_to_dense", entries.summary, entries.tensors, {"shape": shape}, ("y",), variants, ROUNDING
    )


def sparse_matmul(count: int, shape: Shape, order: Order, *width: int) -> Case:
    entries, b = Entries(count, shape, order), dense((shape[1], *width), np.float32)
    summary = f"{entries.summary} times {describe(b)}"
    variants = matmul_variants(entries, b, order)
    return Case(
        "sparse_matmul", summary, entries.tensors | {"b": b}, {"shape": shape}, ("y",), variants, ROUNDING
    )


def matmul_variants(entries: Entries, b: np.ndarray, order: Order) -> Iterator[Variant]:
    matrix, tensor, torch_b = entries.scipy(), entries.torch(), torch.from_numpy(b)
    yield Variant(SCIPY, "coo @ b", lambda: matrix @ b)
    yield Variant(SCIPY, "tocsr @ b", lambda: matrix.tocsr() @ b)
    yield Variant(TORCH, "coo @ b", lambda: tensor @ torch_b)
    if order != "sorted":
        yield Variant(TORCH, "to_sparse_csr @ b", lambda: tensor.to_sparse_csr() @ torch_b)
        return
    rows, columns = map(torch.from_numpy, entries.narrow)
    values, lines = torch.from_numpy(entries.tensors["values"]), torch.arange(entries.shape[0] + 1).int()

    def torch_known_sorted() -> torch.Tensor:
        indptr = torch.searchsorted(rows, lines, out_int32=True)
        return (
            torch.sparse_csr_tensor(indptr, columns, values, entries.shape, check_invariants=False) @ torch_b
        )

    yield Variant(TORCH, "searchsorted + csr @ b", torch_known_sorted)


CASES: Mapping[str, Callable[[], Case]] = {
    "sparse_coalesce": partial(sparse_coalesce, 2_000_000, (4000, 2000)),
    "sparse_to_csr": partial(sparse_to_csr, 2_000_000, (20_000, 1000)),
    "sparse_to_dense": partial(sparse_to_dense, 1_000_000, (4000, 4000)),
    "sparse_to_dense_duplicates": partial(sparse_to_dense, 4_000_000, (300, 300)),
    "sparse_matmul": partial(sparse_matmul, 1_000_000, (20_000, 20_000), "sorted", 64),
    "sparse_matmul_shuffled": partial(sparse_matmul, 1_000_000, (20_000, 20_000), "shuffled", 64),
    "sparse_matmul_vector": partial(sparse_matmul, 2_000_000, (100_000, 100_000), "sorted"),
    "sparse_matmul_vector_shuffled": partial(sparse_matmul, 2_000_000, (100_000, 100_000), "shuffled"),
}
