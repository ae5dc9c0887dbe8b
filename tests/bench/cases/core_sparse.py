"""sparse_reshape and sparse_sort at any size, shape and order. Most peers skip tensord's bounds check."""

import math
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import torch

from bench.case import NUMPY, TORCH, Case, Shape, Variant, fresh_and_preallocated, preallocated
from bench.flat_keys import INT64, numpy_divmod, numpy_ravel, numpy_unravel, steps, torch_ravel, torch_unravel
from bench.inputs import Order, commas, coordinates, dense
from bench.onnx_peer import onnx_variants


def sparse_reshape(entries: int, shape: Shape, new_shape: Shape, order: Order = "sorted") -> Case:
    indices = coordinates(entries, shape, order)
    summary = f"{entries:,} {order} entries, [{commas(shape)}] to [{commas(new_shape)}]"
    query = {"shape": shape, "new_shape": new_shape}
    variants = reshape_variants(indices, shape, new_shape)
    return Case("sparse_reshape", summary, {"indices": indices}, query, ("indices",), variants)


def reshape_variants(indices: np.ndarray, shape: Shape, new_shape: Shape) -> Iterator[Variant]:
    tensor, step = torch.from_numpy(indices), steps(shape)
    result = ((len(indices), len(new_shape)), INT64)

    def textbook() -> np.ndarray:
        return np.stack(np.unravel_index(np.ravel_multi_index(tuple(indices.T), shape), new_shape), axis=1)

    yield Variant(NUMPY, "ravel_multi_index + unravel_index", textbook)
    yield preallocated(
        NUMPY, "matmul + divmod", lambda out: numpy_divmod(indices @ step, new_shape, out), result
    )
    yield from fresh_and_preallocated(
        NUMPY, "matmul + floor_divide", lambda out: numpy_unravel(indices @ step, new_shape, out), result
    )
    yield preallocated(
        NUMPY,
        "Horner + floor_divide",
        lambda out: numpy_unravel(numpy_ravel(indices, shape), new_shape, out),
        result,
    )
    yield from fresh_and_preallocated(
        TORCH, "Horner + div", lambda out: torch_unravel(torch_ravel(tensor, shape), new_shape, out), result
    )
    yield from onnx_variants(
        "MatMul + Div + Mod",
        "keys = MatMul(x, step) quotients = Div(keys, new_step) y = Mod(quotients, new_shape)",
        {"x": indices},
        {"y": INT64},
        step=step[:, None],
        new_step=steps(new_shape),
        new_shape=new_shape,
    )


def sparse_sort(entries: int, shape: Shape, dtype: npt.DTypeLike, order: Order = "shuffled") -> Case:
    tensors = {"indices": coordinates(entries, shape, order), "values": dense((entries,), dtype)}
    summary = f"{entries:,} {order} entries in [{commas(shape)}], {np.dtype(dtype)} values"
    variants = sort_variants(tensors["indices"], tensors["values"], shape)
    results, yardstick = ("indices", "values"), "stable argsort of flat keys"
    return Case("sparse_sort", summary, tensors, {"shape": shape}, results, variants, yardstick=yardstick)


def sort_variants(indices: np.ndarray, values: np.ndarray, shape: Shape) -> Iterator[Variant]:
    step = steps(shape)
    torch_indices, torch_values = torch.from_numpy(indices), torch.from_numpy(values)
    results = (indices.shape, INT64), (values.shape, values.dtype)

    def numpy_argsort(new_indices: np.ndarray, new_values: np.ndarray) -> None:
        order = np.argsort(indices @ step, kind="stable")
        # In its default mode, `take` writes through a temporary buffer.
        indices.take(order, axis=0, out=new_indices, mode="clip")
        values.take(order, out=new_values, mode="clip")

    def torch_argsort(new_indices: torch.Tensor, new_values: torch.Tensor) -> None:
        order = torch.argsort(torch_ravel(torch_indices, shape), stable=True)
        torch.index_select(torch_indices, 0, order, out=new_indices)
        torch.index_select(torch_values, 0, order, out=new_values)

    yield preallocated(NUMPY, "stable argsort of flat keys + take", numpy_argsort, *results)
    yield from packed_sort_variants(indices, values, shape)
    yield from fresh_and_preallocated(
        TORCH, "stable argsort of flat keys + index_select", torch_argsort, *results
    )
    yield from onnx_variants(
        "TopK + Gather",
        "keys = MatMul(i, step) least, order = TopK<largest = 0>(keys, k) "
        "j = Gather(i, order) w = Gather(v, order)",
        {"i": indices, "v": values},
        {"j": INT64, "w": values.dtype},
        step=step,
        k=[len(values)],
    )


def packed_sort_variants(indices: np.ndarray, values: np.ndarray, shape: Shape) -> Iterator[Variant]:
    """Row numbers in the keys' low bits make NumPy's vectorised, unstable sort give the stable order."""
    row_bits = (len(values) - 1).bit_length()
    if math.prod(shape) << row_bits >= 2**63:
        return
    step, rows = steps(shape) << row_bits, np.arange(len(values))

    def sort(new_indices: np.ndarray, new_values: np.ndarray) -> None:
        keys = indices @ step
        keys |= rows
        keys.sort()
        keys &= (1 << row_bits) - 1
        indices.take(keys, axis=0, out=new_indices, mode="clip")
        values.take(keys, out=new_values, mode="clip")

    results = (indices.shape, INT64), (values.shape, values.dtype)
    yield from fresh_and_preallocated(NUMPY, "sort of keys packed with row numbers + take", sort, *results)
