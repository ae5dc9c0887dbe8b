"""The groups that measure in a way of their own, and run only when named.

Each is a module whose `measure(program, runs)` yields Markdown, a paragraph or a table at a time.
"""

from collections.abc import Callable, Iterator, Mapping

from bench.groups import limits, scaling

NAMED_GROUPS: Mapping[str, Callable[[str, int], Iterator[str]]] = {
    "limits": limits.measure,
    "scaling": scaling.measure,
}
