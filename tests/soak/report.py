"""Prints checks as they are made."""

from collections import Counter
from collections.abc import Iterator

# Whether each passed, and what it saw.
Checks = Iterator[tuple[bool, str]]


def report(checks: Checks) -> int:
    """Returns the exit status."""
    results: Counter[bool] = Counter()
    for passed, text in checks:
        print(f"{'ok' if passed else 'FAILED':6} {text}", flush=True)
        results[passed] += 1
    print(f"{results[True]} passed, {results[False]} failed")
    return 1 if results[False] else 0
