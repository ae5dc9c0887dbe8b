"""The sweep's points for argwhere, dilate and reorg. Most have about a million elements."""

from itertools import product

import numpy as np

from bench.case import Points
from bench.cases.core_dense import argwhere, dilate, reorg
from bench.inputs import WIDTHS

RANKS = ((1_000_000,), (1000, 1000), (100, 100, 100), (10, 10, 100, 100), (10, 10, 10, 25, 40))
SHORT_AXES = ((1_000_000, 1), (500_000, 2), (600, 600, 3), (50, 50, 50, 2, 4))
SIZES = ((10, 10, 10), (10, 25, 40), (40, 50, 50), (100, 250, 400), (400, 500, 500))
STRIDES = (2, 3, 4)


def argwhere_points() -> Points:
    for dtype, density in product(WIDTHS, (0.001, 0.01, 0.1, 0.5, 1)):
        yield argwhere(RANKS[2], dtype, density)
    for shape, density in product(RANKS[:2] + RANKS[3:] + SHORT_AXES, (0.001, 0.1, 1)):
        yield argwhere(shape, bool, density)
    for shape in SIZES:
        yield argwhere(shape, np.float32, 0.1)
    yield argwhere((1000,), bool, 0.1)


def dilate_points() -> Points:
    for dtype, stride in product(WIDTHS, STRIDES):
        yield dilate(RANKS[2], dtype, (1, stride, stride))
    for shape, dtype in product(RANKS + SHORT_AXES, (np.uint8, np.float32)):
        yield dilate(shape, dtype, (1,) * (len(shape) - 3) + (2,) * min(len(shape), 3))
    for dtype in WIDTHS:
        yield dilate((600, 600, 3), dtype, (2, 2, 1))
    for shape in SIZES:
        yield dilate(shape, np.uint8 if shape == SIZES[-1] else np.float32, (1, 2, 2))
    yield dilate((1000,), np.float32, (2,))


def reorg_points() -> Points:
    """The op takes rank 4 alone."""
    for dtype, stride in product(WIDTHS, STRIDES):
        yield reorg((2, 144, 60, 60), dtype, stride)
    for dtype, stride in product((np.uint8, np.float32), STRIDES):
        yield reorg((16, 144, 420 // stride**2 * stride, stride), dtype, stride)
        yield reorg((7000 // stride**2, 144, stride, stride), dtype, stride)
    for shape in ((1, 4, 16, 16), (1, 16, 26, 26), (1, 64, 40, 40), (16, 64, 104, 104), (144, 64, 104, 104)):
        yield reorg(shape, np.float32, 2)


SWEEPS = {"argwhere": argwhere_points, "dilate": dilate_points, "reorg": reorg_points}
