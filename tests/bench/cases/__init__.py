"""The groups of cases. A group maps each case's name to the function that builds it when it is chosen."""

from collections.abc import Callable, Mapping

from bench.case import Case
from bench.cases import (
    boxes,
    core,
    elementwise,
    functions,
    fused,
    graphs,
    index,
    layout,
    more_sparse,
    ordering,
    photos,
    products,
    reduce,
    scan,
    search,
    vision,
)

GROUPS: Mapping[str, Mapping[str, Callable[[], Case]]] = {
    "jobs": {**photos.CASES, **boxes.CASES, **fused.CASES},
    "core": core.CASES,
    "graphs": graphs.CASES,
    "catalogue": {
        **index.CASES,
        **more_sparse.CASES,
        **layout.CASES,
        **search.CASES,
        **ordering.CASES,
        **products.CASES,
        **elementwise.CASES,
        **functions.CASES,
        **reduce.CASES,
        **vision.CASES,
        **scan.CASES,
    },
}
