"""matmul against NumPy."""

import numpy as np
from cases import INTEGERS, assert_op, random_array, random_shape, seeded
from daemon import dtype_named

FLOATS = ["float16", "bfloat16", "float32", "float64"]


def operand(random, dtype, shape):
    """Floats are small whole numbers, whose sums are exact in any order."""
    if dtype in INTEGERS:
        return random_array(random, dtype, shape)
    return random.integers(-8, 9, shape).astype(dtype_named(dtype))


def random_operand_shape(random, batch, matrix, vector):
    if random.random() < 0.2:
        return (vector,)
    own = batch[random.integers(len(batch) + 1) :]
    return (*(size if random.random() < 0.7 else 1 for size in own), *matrix)


def shapes_and_dtypes(daemon, random, dtype):
    batch = tuple(min(size, 3) for size in random_shape(random, range(3)))
    m, k, n = (random_shape(random, range(1, 2))[0] for _ in range(3))
    a = operand(random, dtype, random_operand_shape(random, batch, (m, k), k))
    b = operand(random, dtype, random_operand_shape(random, batch, (k, n), k))
    wide = a.dtype if dtype in INTEGERS else np.float64
    y = np.asarray(a.astype(wide) @ b.astype(wide) + 0)
    query = {f"trans_{name}": int(random.integers(2)) for name in "ab"}
    arrays = {
        name: np.ascontiguousarray(x.mT) if x.ndim > 1 and query[f"trans_{name}"] else x
        for name, x in (("a", a), ("b", b))
    }
    assert_op(
        daemon, "matmul", arrays, query, "json" if dtype == "bfloat16" else "npz", {"y": y.astype(a.dtype)}
    )


def accuracy(daemon, random, shape):
    """Positive terms, on which a plain running sum of float32 drifts."""
    m, k, n = shape
    a, b = random.random((m, k), np.float32), random.random((k, n), np.float32)
    y = daemon.call("matmul", {"a": a, "b": b}).array()
    np.testing.assert_allclose(y, a.astype(np.float64) @ b.astype(np.float64), rtol=5e-6)


def checks(daemon):
    for dtype in INTEGERS + FLOATS:
        yield from seeded(shapes_and_dtypes, daemon, 15, dtype=dtype)
    for shape in ((300, 520, 270), (1, 384, 5000), (5000, 384, 1), (1, 1_000_000, 1), (5, 100_000, 7)):
        yield from seeded(accuracy, daemon, 1, shape=shape)
