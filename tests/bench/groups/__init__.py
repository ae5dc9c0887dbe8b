"""The groups that measure in a way of their own, and run only when named.

Each is a module whose `measure(program, runs)` yields Markdown, a paragraph or a table at a time.
"""

from collections.abc import Callable, Iterator, Mapping

from bench.groups import (
    constants,
    images,
    inference,
    limits,
    model,
    mtx,
    overload,
    scaling,
    shared_memory,
    steps,
    sweep,
)

NAMED_GROUPS: Mapping[str, Callable[[str, int], Iterator[str]]] = {
    "constants": constants.measure,
    "images": images.measure,
    "inference": inference.measure,
    "limits": limits.measure,
    "model": model.measure,
    "mtx": mtx.measure,
    "overload": overload.measure,
    "scaling": scaling.measure,
    "shared_memory": shared_memory.measure,
    "steps": steps.measure,
    **sweep.GROUPS,
}
