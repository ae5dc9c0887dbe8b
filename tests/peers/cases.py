"""What the topics share: seeded arrays, and comparisons bit for bit."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from daemon import Arrays, Daemon, Query, Reply, dtype_named

Checks = Iterator[tuple[str, Callable[[], None]]]
Random = np.random.Generator

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMPY_DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64"]
DTYPES = [*NUMPY_DTYPES, "bfloat16"]


class SkipError(Exception):
    """Raised by a topic's `checks` where its peer or its files are missing."""


def seeded(check: Callable[..., None], daemon: Daemon, seeds: int, **options: object) -> Checks:
    """Cases of check(daemon, random, **options), each with a seed of its own."""
    for seed in range(seeds):
        name = f"{check.__name__} {options} seed {seed}"
        yield name, partial(check, daemon, np.random.default_rng([seed, *name.encode()]), **options)


def dtypes_and_formats(body_formats: Sequence[str]) -> Iterator[dict[str, str]]:
    for body_format in body_formats:
        for dtype in NUMPY_DTYPES if body_format in ("npy", "npz") else DTYPES:
            yield {"dtype": dtype, "body_format": body_format}


def random_shape(random: Random, ranks: range = range(6)) -> tuple[int, ...]:
    """Short axes, now and then an empty one, and a last axis that can fill several vectors."""
    rank = int(random.choice(ranks))
    highs = [70 if axis == rank - 1 and random.random() < 0.5 else 5 for axis in range(rank)]
    return tuple(0 if random.random() < 0.04 else int(random.integers(1, high)) for high in highs)


def random_array(random: Random, dtype: str, shape: Sequence[int], body_format: str = "npz") -> np.ndarray:
    """Random bits, so floats include denormals and NaNs, with payloads unless they must pass as JSON."""
    count = int(np.prod(shape))
    if dtype == "bool":
        return (random.random(count) < 0.5).reshape(shape)
    array = np.frombuffer(random.bytes(count * dtype_named(dtype).itemsize), dtype_named(dtype)).copy()
    if body_format == "json" and "float" in dtype:
        with np.errstate(invalid="ignore"):
            array[np.isnan(array)] = np.nan
    return array.reshape(shape)


def assert_same(actual: np.ndarray, expected: np.ndarray, name: str = "result") -> None:
    got, wanted = (f"{array.dtype} {array.shape}" for array in (actual, expected))
    assert got == wanted, f"{name} is {got}, not {wanted}"
    ours, theirs = (array.ravel().view(f"u{array.itemsize}") for array in (actual, expected))
    wrong = np.flatnonzero(ours != theirs)
    assert not wrong.size, (
        f"{name} differs in {wrong.size} of {actual.size} places. At {wrong[:4]} it is "
        f"{actual.ravel()[wrong[:4]].tolist()}, not {expected.ravel()[wrong[:4]].tolist()}"
    )


def assert_results(reply: Reply, expected: Arrays) -> None:
    arrays = reply.arrays()
    if list(arrays) == [""] and len(expected) == 1:
        arrays = dict(zip(expected, arrays.values(), strict=True))
    assert list(arrays) == list(expected), f"the results are {list(arrays)}, not {list(expected)}"
    for name, array in expected.items():
        assert_same(arrays[name], np.asarray(array), name)


def assert_refused(reply: Reply, statuses: Sequence[int], text: str = "") -> None:
    assert reply.status in statuses and text.encode() in reply.body, f"{reply.status} {reply.body[:300]!r}"


def assert_op(
    daemon: Daemon, op: str, arrays: Arrays, query: Query, body_format: str, expected: Arrays
) -> None:
    assert_results(daemon.call(op, arrays, query, body_format), expected)
