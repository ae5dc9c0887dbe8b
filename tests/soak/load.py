"""The client threads, and the count of what came of their requests."""

import itertools
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from cases import Random
from daemon import Daemon

from soak import abandoned, bad, good, slow
from soak.client import Client, OverloadedError

Kind = Callable[[Client, Random], str]
Tally = Counter[tuple[str, str]]

FAILED = "FAILED"
OVERLOADED = "503"
MOST_FAILURES_SHOWN = 20
# The kinds, the threads that take them in turn, and a thread's mean pause in seconds.
GROUPS: list[tuple[Sequence[Kind], int, float]] = [
    (good.KINDS, 3, 0.1),
    (bad.KINDS, 1, 0.05),
    (bad.HUGE_KINDS, 1, 0.5),
    (abandoned.KINDS, 1, 0.4),
    (slow.KINDS, 4, 0.2),
]
KIND_NAMES = list(dict.fromkeys(kind.__name__ for kinds, _, _ in GROUPS for kind in kinds))


class Load:
    """Runs for the length of a `with` block, at whose end the requests under way finish."""

    def __init__(self, daemon: Daemon, seed: int) -> None:
        self._daemon = daemon
        self._seed = seed
        self._tally: Tally = Counter()
        self._failures = 0
        self._lock = threading.Lock()
        self._stop = threading.Event()
        plans = [
            (kinds, index * len(kinds) // threads, pause)
            for kinds, threads, pause in GROUPS
            for index in range(threads)
        ]
        self._threads = [
            threading.Thread(target=self._run, args=(number, *plan)) for number, plan in enumerate(plans)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def tally(self) -> Tally:
        """The requests so far, by kind and outcome."""
        with self._lock:
            return self._tally.copy()

    def _run(self, number: int, kinds: Sequence[Kind], position: int, pause: float) -> None:
        for turn in itertools.count():
            seed = [self._seed, number, turn]
            # A refused kind is tried again, so that a short run still serves each one.
            if self._attempt(kinds[position % len(kinds)], seed) != OVERLOADED:
                position += 1
            if self._stop.wait(np.random.default_rng(seed).uniform(0, 2 * pause)):
                return

    def _attempt(self, kind: Kind, seed: list[int]) -> str:
        try:
            with Client(self._daemon) as client:
                outcome = kind(client, np.random.default_rng(seed))
        except OverloadedError:
            outcome = OVERLOADED
        except Exception as error:
            outcome = FAILED
            self._show(f"{FAILED} {kind.__name__}, seed {seed}: {type(error).__name__}: {error}")
        with self._lock:
            self._tally[kind.__name__, outcome] += 1
        return outcome

    def _show(self, failure: str) -> None:
        with self._lock:
            self._failures += 1
            if self._failures <= MOST_FAILURES_SHOWN:
                print(failure, flush=True)
