"""The ops that sort, count and pool rows, and sparse_reduce_sum, against NumPy, PyTorch and SciPy."""

import numpy as np
import scipy.sparse
import torch
from cases import INTEGERS, NUMPY_DTYPES, assert_op, random_array, random_shape, seeded

TORCH_DTYPES = [dtype for dtype in NUMPY_DTYPES if dtype not in ("uint16", "uint32", "uint64")]


def with_ties(random, dtype, shape):
    kinds = random_array(random, dtype, [random.choice([5, 5000])], "json")
    if "float" in dtype:
        kinds[:3] = np.nan, 0.0, -0.0
    return random.choice(kinds, shape)


def eighths(random, shape, dtype):
    """Numbers whose sums are exact, so that the order of the additions does not matter."""
    return (random.integers(1, 64, shape) / 8).astype(dtype)


def sort(daemon, random, dtype, shape=None):
    x = with_ties(random, dtype, shape or random_shape(random, range(1, 5)))
    axis, descending = -1 if shape else int(random.integers(x.ndim)), bool(random.integers(2))
    indices = torch.from_numpy(x).sort(dim=axis, descending=descending, stable=True).indices.numpy()
    expected = {"values": np.take_along_axis(x, indices, axis), "indices": indices}
    assert_op(daemon, "sort", {"x": x}, {"axis": axis, "descending": int(descending)}, "npz", expected)


def searchsorted(daemon, random, dtype):
    both = with_ties(random, dtype, (2, 30, 10))
    arrays = {"sorted": np.sort(both[0].ravel()[: random.integers(300)], kind="stable"), "x": both[1]}
    side = random.choice(["left", "right"])
    expected = {"y": np.searchsorted(*arrays.values(), side)}
    assert_op(daemon, "searchsorted", arrays, {"side": side}, "npz", expected)


def unique(daemon, random, dtype):
    x = with_ties(random, dtype, random_shape(random, range(1, 5)))
    _, indices, inverse, counts = np.unique(x.ravel(), True, True, True)
    expected = {"y": x.ravel()[indices], "indices": indices, "inverse_indices": inverse, "counts": counts}
    assert_op(daemon, "unique", {"x": x}, {}, "npz", expected)


def bincount(daemon, random, dtype, shape=None):
    x = random.integers(0, 128, shape or random_shape(random)).astype(dtype)
    flat, query = x.ravel().astype(np.int64), {"minlength": int(random.integers(200))}
    assert_op(daemon, "bincount", {"x": x}, query, "npz", {"y": np.bincount(flat, **query)})
    weights = np.asarray(eighths(random, x.shape, random.choice(NUMPY_DTYPES)))
    # For an empty x, NumPy gives integers in spite of the weights.
    sums = np.bincount(flat, weights.ravel(), **query).astype(np.float64)
    assert_op(daemon, "bincount", {"x": x, "weights": weights}, query, "npz", {"y": sums})


def embedding_bag(daemon, random, dtype, mode, weighted):
    table = eighths(random, (50, random.integers(1, 200)), dtype)
    indices = random.integers(0, 50, 300)
    offsets = np.sort([0, *random.integers(0, 301, 40)])
    weights = {"weights": eighths(random, 300, dtype)} if weighted else {}
    y = torch.nn.functional.embedding_bag(
        torch.from_numpy(indices),
        torch.from_numpy(table).double(),
        torch.from_numpy(offsets),
        mode=mode,
        per_sample_weights=torch.from_numpy(weights["weights"]).double() if weighted else None,
    )
    arrays = {"table": table, "indices": indices, "offsets": offsets, **weights}
    assert_op(daemon, "embedding_bag", arrays, {"mode": mode}, "npz", {"y": y.numpy().astype(dtype)})


def sparse_reduce_sum(daemon, random, dtype):
    shape, entries = random.integers(1, 40, 2), random.integers(400)
    indices, values = random.integers(0, shape, (entries, 2)), eighths(random, entries, dtype)
    axis = random.choice([0, 1, None])
    y = np.asarray(scipy.sparse.coo_array((values, indices.T), tuple(shape)).sum(axis))
    arrays = {"indices": indices, "values": values, "shape": shape}
    assert_op(daemon, "sparse_reduce_sum", arrays, {} if axis is None else {"axes": axis}, "npz", {"y": y})


def checks(daemon):
    for dtype in TORCH_DTYPES:
        yield from seeded(sort, daemon, 6, dtype=dtype)
        yield from seeded(sort, daemon, 1, dtype=dtype, shape=(2, 70_000))
    for dtype in NUMPY_DTYPES:
        yield from seeded(searchsorted, daemon, 4, dtype=dtype)
        yield from seeded(unique, daemon, 4, dtype=dtype)
    for dtype in ["bool", *INTEGERS]:
        yield from seeded(bincount, daemon, 4, dtype=dtype)
        yield from seeded(bincount, daemon, 1, dtype=dtype, shape=(512, 512))
    for dtype in ("float16", "float32", "float64"):
        for mode, weighted in (("sum", False), ("sum", True), ("mean", False), ("max", False)):
            yield from seeded(embedding_bag, daemon, 3, dtype=dtype, mode=mode, weighted=weighted)
    for dtype in ("int64", "uint64", "float32", "float64"):
        yield from seeded(sparse_reduce_sum, daemon, 8, dtype=dtype)
