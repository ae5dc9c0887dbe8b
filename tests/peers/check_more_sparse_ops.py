"""The sparse catalogue against SciPy and PyTorch, and against NumPy where they have no such op."""

import numpy as np
import scipy.sparse
import torch
from cases import assert_op, dtypes_and_formats, random_array, seeded
from daemon import dtype_named


def random_triple(random, dtype, count, rank=2):
    """Many duplicates and empty rows. Floats are quarters, whose float64 sums are exact in any order."""
    count = count or int(random.choice([0, 1, 7, 100, 600]))
    shape = random.integers(1, max(3, int((count * 40) ** (1 / rank))), rank, endpoint=True)
    indices = random.integers(0, shape, (count, rank))
    if random.random() < 0.4:
        indices = indices[np.argsort(indices[:, 0], kind="stable")]
    values = quarters(random, dtype, count) if "float" in dtype else random_array(random, dtype, (count,))
    if "int" in dtype and count:
        # The peers wrap a sum that does not fit, where tensord refuses it.
        most = int(np.unique(indices, axis=0, return_counts=True)[1].max())
        values = np.array([int(value) // (2 * most) for value in values], values.dtype)
    return {"indices": indices, "values": values, "shape": shape}


def quarters(random, dtype, shape):
    return (random.integers(-400, 400, shape) / 4).astype(dtype_named(dtype))


def widened(values):
    return values.astype(np.float64) if "float" in values.dtype.name else values


def coo(triple):
    coordinates = tuple(triple["indices"].T)
    return scipy.sparse.coo_array((widened(triple["values"]), coordinates), tuple(triple["shape"].tolist()))


def triple_of(matrix, dtype):
    return {
        "indices": np.stack(matrix.coords, axis=1).astype(np.int64),
        "values": matrix.data.astype(dtype_named(dtype)),
        "shape": np.array(matrix.shape),
    }


def csr_of(matrix, dtype):
    return {
        "indptr": matrix.indptr.astype(np.int64),
        "columns": matrix.indices.astype(np.int64),
        "values": matrix.data.astype(dtype_named(dtype)),
        "shape": np.array(matrix.shape),
    }


def dense_both_ways(daemon, random, dtype, body_format, count=None):
    triple = random_triple(random, dtype, count, random.integers(1, 5))
    x = coo(triple).toarray().astype(dtype_named(dtype))
    assert_op(daemon, "sparse_to_dense", triple, {}, body_format, {"y": x})
    expected = triple_of(scipy.sparse.coo_array(widened(x)), dtype)
    assert_op(daemon, "sparse_from_dense", {"x": x}, {}, body_format, expected)


def coalesce_sum(daemon, random, dtype, body_format, count=None):
    triple = random_triple(random, dtype, count, random.integers(1, 5))
    values = widened(triple["values"])
    # PyTorch adds no wide unsigned integers, and signed ones wrap to the same bits.
    addable = values.view(f"i{values.itemsize}") if dtype.startswith("uint") else values
    merged = torch.sparse_coo_tensor(
        triple["indices"].T.copy(), addable, triple["shape"].tolist(), check_invariants=True
    ).coalesce()
    sums = merged.values().numpy().view(values.dtype).astype(dtype_named(dtype))
    expected = triple | {"indices": merged.indices().numpy().T, "values": sums}
    assert_op(daemon, "sparse_coalesce", triple, {}, body_format, expected)


def coalesce_others(daemon, random, dtype, body_format, count=None):
    triple = random_triple(random, dtype, count, random.integers(1, 5))
    values = triple["values"]
    if "float" in dtype:
        values[random.random(len(values)) < 0.1] = np.nan
    indices, first, places = np.unique(triple["indices"], axis=0, return_index=True, return_inverse=True)
    last, least, most = first.copy(), widened(values[first]), widened(values[first])
    np.maximum.at(last, places, np.arange(len(values)))
    with np.errstate(invalid="ignore"):
        np.minimum.at(least, places, widened(values))
        np.maximum.at(most, places, widened(values))
    for name, merged in {"first": values[first], "last": values[last], "min": least, "max": most}.items():
        expected = triple | {"indices": indices, "values": merged.astype(values.dtype)}
        assert_op(daemon, "sparse_coalesce", triple, {"reduction": name}, body_format, expected)


def in_order(triple, order):
    return triple | {"indices": triple["indices"][order], "values": triple["values"][order]}


def transpose(daemon, random, dtype, body_format, count=None):
    triple = random_triple(random, dtype, count, random.integers(1, 5))
    perm = random.permutation(len(triple["shape"])).tolist()
    turned = triple_of(coo(triple).transpose(perm), dtype)
    expected = in_order(turned, np.lexsort(turned["indices"].T[::-1]))
    assert_op(daemon, "sparse_transpose", triple, {"perm": perm}, body_format, expected)


def slice_box(daemon, random, dtype, body_format, count=None):
    triple = random_triple(random, dtype, count, random.integers(1, 4))
    start, size = random.integers(0, triple["shape"] // 2 + 2), random.integers(0, triple["shape"] * 2)
    inside = ((triple["indices"] >= start) & (triple["indices"] < start + size)).all(axis=1)
    expected = in_order(triple, inside)
    expected["indices"] -= start
    expected["shape"] = np.array(np.empty(triple["shape"], bool)[*map(slice, start, start + size)].shape)
    query = {"start": start.tolist(), "size": size.tolist()}
    assert_op(daemon, "sparse_slice", triple, query, body_format, expected)


def fill_empty_rows(daemon, random, dtype, body_format, count=None):
    triple = random_triple(random, dtype, count)
    empty = np.diff(coo(triple).tocsr().indptr) == 0
    added = np.flatnonzero(empty)[:, None] * [1, 0]
    filled = triple | {
        "indices": np.concatenate([triple["indices"], added]),
        "values": np.concatenate([triple["values"], np.ones(len(added), triple["values"].dtype)]),
    }
    expected = in_order(filled, np.argsort(filled["indices"][:, 0], kind="stable")) | {"empty_rows": empty}
    assert_op(daemon, "sparse_fill_empty_rows", triple, {"default_value": 1}, body_format, expected)


def csr_both_ways(daemon, random, dtype, body_format, count=None):
    triple = random_triple(random, dtype, count)
    matrix = coo(triple).tocsr()
    assert_op(daemon, "sparse_to_csr", triple, {}, body_format, csr_of(matrix, dtype))
    # Reversing the columns leaves each row's entries out of order, which both sides keep.
    matrix = scipy.sparse.csr_array((matrix.data, matrix.indices[::-1].copy(), matrix.indptr), matrix.shape)
    expected = triple_of(matrix.tocoo(), dtype)
    assert_op(daemon, "sparse_from_csr", csr_of(matrix, dtype), {}, body_format, expected)


def matmul(daemon, random, dtype, body_format, count=None):
    triple = random_triple(random, dtype, count)
    width = [] if random.random() < 0.25 else [random.integers(1, random.choice([9, 80]))]
    b = quarters(random, dtype, (triple["shape"][1], *width))
    y = np.reshape(coo(triple) @ widened(b), (triple["shape"][0], *width)).astype(dtype)
    assert_op(daemon, "sparse_matmul", triple | {"b": b}, {}, body_format, {"y": y})


def checks(daemon):
    for check in (
        dense_both_ways,
        coalesce_sum,
        coalesce_others,
        transpose,
        slice_box,
        fill_empty_rows,
        csr_both_ways,
    ):
        for options in dtypes_and_formats(["json", "npz"]):
            yield from seeded(check, daemon, 4, **options)
        yield from seeded(check, daemon, 2, dtype="float32", body_format="npz", count=150_001)
    for dtype in ("float32", "float64"):
        yield from seeded(matmul, daemon, 60, dtype=dtype, body_format="npz")
        yield from seeded(matmul, daemon, 6, dtype=dtype, body_format="npz", count=150_001)
