"""The soak's clients, each of which takes its kinds of request in turn, on the port or the Unix socket."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from cases import Random
from daemon import Daemon

from soak import abandoned, bad, good, images, model, shared, slow
from soak.client import Client, OverloadedError
from soak.crowd import Crowd

Kind = Callable[[Client, Random], str]

FAILED = "FAILED"
OVERLOADED = "503"
MOST_FAILURES_SHOWN = 20
# The kinds, the threads that take them in turn, and a thread's mean pause in seconds.
GROUPS: list[tuple[Sequence[Kind], int, float]] = [
    (good.KINDS, 3, 0.1),
    (images.KINDS, 1, 0.1),
    (shared.KINDS, 1, 0.1),
    (bad.KINDS, 1, 0.05),
    (bad.HUGE_KINDS, 1, 0.5),
    (abandoned.KINDS, 1, 0.4),
    (slow.KINDS, 4, 0.2),
    (model.KINDS, 1, 0.05),
]
KIND_NAMES = list(dict.fromkeys(kind.__name__ for kinds, _, _ in GROUPS for kind in kinds))


class Load(Crowd):
    def __init__(self, daemon: Daemon, socket_path: str, seed: int) -> None:
        self._daemon = daemon
        self._socket_path = socket_path
        self._seed = seed
        self._failures = 0
        plans = [
            (kinds, index * len(kinds) // threads, pause)
            for kinds, threads, pause in GROUPS
            for index in range(threads)
        ]
        super().__init__(partial(self._run, number, *plan) for number, plan in enumerate(plans))

    def _run(self, number: int, kinds: Sequence[Kind], position: int, pause: float) -> None:
        for turn in itertools.count():
            seed = [self._seed, number, turn]
            # A refused kind is tried again, so that a short run still serves each one.
            if self._attempt(kinds[position % len(kinds)], seed) != OVERLOADED:
                position += 1
            if self._stop.wait(np.random.default_rng(seed).uniform(0, 2 * pause)):
                return

    def _attempt(self, kind: Kind, seed: list[int]) -> str:
        random = np.random.default_rng(seed)
        socket_path = self._socket_path if random.random() < 0.5 else None
        try:
            with Client(self._daemon, socket_path) as client:
                outcome = kind(client, random)
        except OverloadedError:
            outcome = OVERLOADED
        except Exception as error:
            outcome = FAILED
            self._show(f"{FAILED} {kind.__name__}, seed {seed}: {type(error).__name__}: {error}")
        self._count(kind.__name__, outcome)
        return outcome

    def _show(self, failure: str) -> None:
        with self._lock:
            self._failures += 1
            if self._failures <= MOST_FAILURES_SHOWN:
                print(failure, flush=True)
