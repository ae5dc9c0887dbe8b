"""The sweep's points for sparse_reshape and sparse_sort. Most have about a million elements."""

from itertools import product

import numpy as np

from bench.case import Points
from bench.cases.core_sparse import sparse_reshape, sparse_sort
from bench.inputs import WIDTHS, Order

ENTRIES = 250_000
RANKS = (
    (6_000_000_000,),
    (60_000, 100_000),
    (1000, 2000, 3000),
    (100, 200, 300, 1000),
    (50, 80, 100, 100, 150),
)
SHORT_AXES = ((3_000_000_000, 2), (40_000, 50_000, 3))
# Every coordinate comes hundreds of times or more.
CROWDED = ((10, 10, 10), (2, 2))
ORDERS: tuple[Order, ...] = ("sorted", "reversed", "shuffled")
# With three coordinates and a value each, they hold from a thousand elements to a hundred million.
SIZES = (250, 2500, 25_000, 2_500_000, 25_000_000)


def reshape_points() -> Points:
    for shape, new_shape in product(RANKS[::2], RANKS + SHORT_AXES):
        yield sparse_reshape(ENTRIES, shape, new_shape)
    for shape in (RANKS[1], RANKS[3], *SHORT_AXES):
        yield sparse_reshape(ENTRIES, shape, RANKS[2])
    for order in ORDERS:
        yield sparse_reshape(ENTRIES, RANKS[2], RANKS[1], order)
        yield sparse_reshape(ENTRIES, CROWDED[0], (20, 50), order)
    for entries in SIZES:
        yield sparse_reshape(entries, RANKS[2], (6000, 1000, 1000))


def sort_points() -> Points:
    for dtype in WIDTHS:
        yield sparse_sort(ENTRIES, RANKS[2], dtype)
    for shape, order in product(RANKS + SHORT_AXES + CROWDED, ORDERS):
        yield sparse_sort(ENTRIES, shape, np.float32, order)
    for entries in SIZES:
        yield sparse_sort(entries, RANKS[2], np.float32)
    yield sparse_sort(SIZES[0], RANKS[2], np.float32, "reversed")


SWEEPS = {"sparse_reshape": reshape_points, "sparse_sort": sort_points}
