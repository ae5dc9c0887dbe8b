"""What every load has: client threads that run for the length of a `with` block, and a count of outcomes."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Self

# By the kind of request and its outcome.
Tally = Counter[tuple[str, str]]


class Crowd:
    """Each client runs until `_stop` is set. The end of the block waits for the requests under way."""

    def __init__(self, clients: Iterable[Callable[[], None]]) -> None:
        self._tally: Tally = Counter()
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=client) for client in clients]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def tally(self) -> Tally:
        with self._lock:
            return self._tally.copy()

    def _count(self, kind: str, outcome: str) -> None:
        with self._lock:
            self._tally[kind, outcome] += 1
