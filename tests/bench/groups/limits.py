"""The daemon at its limits: short of memory, with every worker busy, and with a tensor above 4 GiB."""

from collections.abc import Iterator

from bench import report
from bench.groups import limits_huge, limits_load


def measure(program: str, runs: int) -> Iterator[str]:
    rows = [
        *limits_load.memory_rows(program),
        *limits_load.overtaking_rows(program, runs),
        *limits_huge.rows(program),
    ]
    yield report.table(["situation", "figure", "value"], rows, text_columns=2)
