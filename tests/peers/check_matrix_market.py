"""Matrix Market files against SciPy: what mmwrite writes is read, and what tensord writes opens in mmread."""

import io
from functools import partial
from itertools import product

import numpy as np
import scipy.io
import scipy.sparse
from cases import assert_same, random_array

SIDE = 150
DTYPES = ("bool", "int8", "uint16", "int64", "uint64", "float16", "float32", "float64")


def read_by_scipy(file):
    return scipy.io.mmread(io.BytesIO(file), spmatrix=False)


def matrix_with(symmetry, field):
    random = np.random.default_rng(1)
    shape = (SIDE, SIDE + 7 * (symmetry == "general"))
    if field in ("real", "pattern"):
        matrix = random.standard_normal(shape) * 10.0 ** random.integers(-40, 40, shape)
    else:
        dtype = "int64" if field == "integer" else "uint64"
        matrix = random.integers(np.iinfo(dtype).min + 1, np.iinfo(dtype).max, shape, dtype)
    matrix[random.random(shape) < 0.3] = 0
    if symmetry == "general":
        return matrix
    below = np.tril(matrix, -1)
    return below - below.T if symmetry == "skew-symmetric" else np.tril(matrix) + below.T


def reads(daemon, layout, field, symmetry):
    matrix = matrix_with(symmetry, field)
    file = io.BytesIO()
    source = matrix if layout == "array" else scipy.sparse.coo_array(matrix)
    scipy.io.mmwrite(file, source, comment="two\nlines", field=field, symmetry=symmetry)
    expected = read_by_scipy(file.getvalue())
    found = daemon.post("identity", file.getvalue(), {"format": "npz"}).arrays()
    if layout == "array":
        assert_same(found["x"], expected)
    else:
        assert_same(found["indices"], np.stack(expected.coords, axis=1).astype(np.int64))
        assert_same(found["values"], expected.data)
        assert tuple(found["shape"]) == expected.shape


def writes(daemon, dtype):
    random = np.random.default_rng(2)
    dense = random_array(random, dtype, (SIDE, 70))
    opened = read_by_scipy(daemon.call("identity", {"x": dense}, {"format": "mtx"}).checked().body)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(opened, dense.astype(opened.dtype), strict=True)
    for count in (0, dense.size):
        indices = random.integers(0, [5, 2**40], (count, 2))
        arrays = {"indices": indices, "values": dense.ravel()[:count], "shape": np.array([5, 2**40])}
        sparse = read_by_scipy(daemon.call("identity", arrays, {"format": "mtx"}).checked().body)
        assert sparse.shape == (5, 2**40)
        np.testing.assert_array_equal(np.stack(sparse.coords, axis=1), indices)
        np.testing.assert_array_equal(sparse.data, opened.ravel()[:count], strict=True)


def checks(daemon):
    fields = ("real", "integer", "unsigned-integer", "pattern")
    symmetries = ("general", "symmetric", "skew-symmetric", "hermitian")
    for kind in product(("coordinate", "array"), fields, symmetries):
        if kind[:2] != ("array", "pattern") and kind[1:] != ("unsigned-integer", "skew-symmetric"):
            yield f"reads {' '.join(kind)}", partial(reads, daemon, *kind)
    for dtype in DTYPES:
        yield f"writes {dtype}", partial(writes, daemon, dtype)
