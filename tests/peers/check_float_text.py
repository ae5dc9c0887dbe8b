"""Floats in JSON against Python's and NumPy's repr: the same digits out, and the same bits in."""

import json
from decimal import Decimal
from functools import partial

import numpy as np
from cases import assert_same, random_array
from daemon import dtype_named

COUNT = 50_000
REPORTED = [555557.5, 1.24, 6e-07, 0.1, 0.0, -0.0, 2.0, 1e15, 1e16, 1e21, 1e22, 1e23, 1e-4, 1e-5]


def finite_values(dtype):
    """Every value of a 16-bit dtype. Of a wider one, random bits and the values around each power of two."""
    if dtype_named(dtype).itemsize == 2:
        values = np.arange(2**16, dtype=np.uint16).view(dtype_named(dtype))
    else:
        info = np.finfo(dtype)
        powers = np.ldexp(np.ones(1, dtype), np.arange(info.minexp - info.nmant, info.maxexp))
        edges = [powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf), [info.max], REPORTED]
        values = np.concatenate([random_array(np.random.default_rng(1), dtype, [COUNT]), *edges], dtype=dtype)
    with np.errstate(invalid="ignore"):
        return values[np.isfinite(values)]


def shortest(value):
    return repr(float(value)) if value.dtype == np.float64 else np.format_float_scientific(value, trim="0")


def prints(daemon, dtype):
    values = finite_values(dtype)
    body = daemon.call("identity", {"x": values}, {"format": "json"}, "raw").checked().body
    texts = json.loads(body, parse_float=str)["x"]["data"]
    assert all(isinstance(text, str) for text in texts), "a float has neither a point nor an exponent"
    assert_same(np.array([float(text) for text in texts]).astype(values.dtype), values)
    if dtype != "bfloat16":  # which has no shortest repr to compare with
        pairs = zip(texts, map(shortest, values), strict=True)
        wrong = [(text, wanted) for text, wanted in pairs if Decimal(text) != Decimal(wanted)]
        assert not wrong, f"{len(wrong)} differ from the repr, such as {wrong[:5]}"


def reads(daemon, dtype):
    values = finite_values(dtype)
    texts = map(repr, values.astype(np.float64).tolist()) if dtype == "bfloat16" else map(shortest, values)
    body = f'{{"dtype":"{dtype}","data":[{",".join(texts)}]}}'.encode()
    assert_same(daemon.post("identity", body, {"format": "raw"}).array(), values)


def checks(daemon):
    for dtype in ("float16", "bfloat16", "float32", "float64"):
        yield f"prints {dtype}", partial(prints, daemon, dtype)
        yield f"reads {dtype}", partial(reads, daemon, dtype)
