"""dilate, reorg, argwhere and identity against NumPy."""

import numpy as np
from cases import assert_op, dtypes_and_formats, random_array, random_shape, seeded

FORMATS = ["json", "npy", "npz", "raw"]
LARGE = (3, 8, 204, 330)


def dilate(daemon, random, dtype, body_format, shape=None):
    x = random_array(random, dtype, shape or random_shape(random), body_format)
    strides = random.integers(1, 3 if shape or x.ndim > 3 else 6, x.ndim).tolist()
    fill = int(random.integers(2 if dtype == "bool" else 100))
    y = np.full([max((n - 1) * s + 1, 0) for n, s in zip(x.shape, strides, strict=True)], fill, x.dtype)
    y[tuple(slice(None, None, s) for s in strides)] = x
    query = {"strides": strides} | ({"dilation_value": fill} if fill else {})
    assert_op(daemon, "dilate", {"x": x}, query, body_format, {"y": y})


def reorg(daemon, random, dtype, body_format, shape=None):
    s = 2 if shape else int(random.integers(1, 5))
    n, c, h, w = shape or np.multiply(random_shape(random, range(4, 5)), (1, s * s, s, s))
    if body_format == "json":
        w = min(w, 3 * s)
    x = random_array(random, dtype, (n, c, h, w), body_format)
    y = x.reshape(n, c // s**2, h, s, w, s).transpose(0, 3, 5, 1, 2, 4).reshape(n, c * s * s, h // s, w // s)
    assert_op(daemon, "reorg", {"x": x}, {"stride": s}, body_format, {"y": y})


def argwhere(daemon, random, dtype, body_format, shape=None):
    x = random_array(random, dtype, shape or random_shape(random), body_format)
    zeros = random.random(x.shape) < random.choice([0, 0.1, 0.5, 0.9, 0.999, 1])
    x[zeros] = 0
    x[zeros & (random.random(x.shape) < 0.5)] = -0.0
    index_dtype = random.choice(["int32", "int64"])
    query = {} if index_dtype == "int32" else {"index_dtype": index_dtype}
    with np.errstate(invalid="ignore"):
        indices = np.argwhere(x != 0).astype(index_dtype)
    assert_op(daemon, "argwhere", {"x": x}, query, body_format, {"indices": indices})


def identity(daemon, random, dtype, body_format, shape=None):
    reply_format = random.choice(["raw"] if shape else ["raw", "json"] if dtype == "bfloat16" else FORMATS)
    through = "json" if "json" in (body_format, reply_format) else "raw"
    x = random_array(random, dtype, shape or random_shape(random), through)
    assert_op(daemon, "identity", {"x": x}, {"format": reply_format}, body_format, {"x": x})


def checks(daemon):
    for check in (dilate, reorg, argwhere, identity):
        for options in dtypes_and_formats(FORMATS):
            yield from seeded(check, daemon, 6, **options)
        for dtype in ("uint8", "float16", "float32", "int64"):
            yield from seeded(check, daemon, 1, dtype=dtype, body_format="npy", shape=LARGE)
