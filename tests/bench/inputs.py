"""Seeded inputs, the same on every run."""

import math
from typing import Literal

import numpy as np
import numpy.typing as npt

from bench.case import Shape

Order = Literal["sorted", "reversed", "shuffled"]
# A dtype of each element width.
WIDTHS = (np.uint8, np.int16, np.float32, np.float64)


def dense(shape: Shape, dtype: npt.DTypeLike, density: float = 1.0) -> np.ndarray:
    """Random values, of which about `density` are not zero, at random places."""
    random = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        x = (random.random(shape, np.float32) + 1).astype(dtype)
    else:
        x = random.integers(1, 128, shape, np.uint8).astype(dtype)
    if density < 1:
        x[random.random(shape, np.float32) >= density] = 0
    return x


def coordinates(entries: int, shape: Shape, order: Order) -> np.ndarray:
    """`[entries, rank]` int64 coordinates, drawn with replacement: a small shape gives many duplicates."""
    keys = np.random.default_rng(2).integers(0, math.prod(shape), entries)
    if order != "shuffled":
        keys.sort()
    if order == "reversed":
        keys = keys[::-1]
    return np.stack(np.unravel_index(keys, shape), axis=1)


def describe(x: np.ndarray) -> str:
    return f"{x.dtype} [{commas(x.shape)}]"


def commas(numbers: Shape) -> str:
    return ",".join(map(str, numbers))
