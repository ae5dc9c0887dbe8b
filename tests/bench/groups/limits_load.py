"""Many clients at once: more than the memory budget holds, and more than the workers can serve."""

import http.client
import itertools
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from peers.daemon import Daemon

from bench import machine, report
from bench.cases.core_sparse import sparse_sort
from bench.client import Client, Outcome, Request, binary_request
from bench.report import figure
from bench.timing import median_milliseconds

BUDGET_MEBIBYTES = 256
RESULT_BYTES = 64 * 2**20
CLIENTS = 32
SORTERS_PER_WORKER = 4
LOAD_SECONDS = 8
REST_SECONDS = 4
PAUSE_SECONDS = 0.02
SERVED, REFUSED = "200", "503 with Retry-After"
TINY = Request("argwhere", b"[[0,1],[2,0]]")

T = TypeVar("T")


@contextmanager
def crowd(daemon: Daemon, clients: int, step: Callable[[Client], T]) -> Iterator[list[T]]:
    """Each client repeats `step` while the block runs. The list collects what the steps return."""
    results: list[T] = []
    stop = threading.Event()

    def repeat() -> None:
        with Client(daemon) as client:
            while not stop.is_set():
                results.append(step(client))

    with ThreadPoolExecutor(max(clients, 1)) as pool:
        futures = [pool.submit(repeat) for _ in range(clients)]
        try:
            yield results
        finally:
            stop.set()
    for future in futures:
        future.result()


def memory_rows(program: str) -> Iterator[list[str]]:
    dilate = Request("dilate", b"[1,2]", {"strides": RESULT_BYTES // 8 - 1, "format": "raw"})
    situation = (
        f"`--max-memory {BUDGET_MEBIBYTES}M`, {CLIENTS} clients for {LOAD_SECONDS} s, "
        f"{RESULT_BYTES >> 20} MiB results from tiny requests"
    )
    return report.headed_rows(situation, overload(program, dilate))


def overload(program: str, request: Request) -> dict[str, str]:
    with Daemon(program, "--max-memory", f"{BUDGET_MEBIBYTES}M") as daemon:
        start = time.monotonic()
        with crowd(daemon, CLIENTS, lambda client: (attempt(client, request), time.monotonic())) as replies:
            time.sleep(LOAD_SECONDS)
        end = time.monotonic()
        time.sleep(REST_SECONDS)
        peak, rested = (
            machine.peak_mebibytes(daemon.process.pid),
            machine.resident_mebibytes(daemon.process.pid),
        )
    kinds = Counter(kind for kind, _ in replies)
    moments = sorted([start, end, *(moment for kind, moment in replies if kind == SERVED)])
    gap = max(later - earlier for earlier, later in itertools.pairwise(moments))
    others = [f"{count} of {kind}" for kind, count in kinds.items() if kind not in (SERVED, REFUSED)]
    return {
        SERVED: str(kinds[SERVED]),
        REFUSED: str(kinds[REFUSED]),
        "anything else": ", ".join(others) or "0",
        "longest time without a 200": f"{figure(gap * 1000)} ms",
        "peak resident ÷ budget": f"{peak / BUDGET_MEBIBYTES:.2f} ({peak:.0f} MiB)",
        f"resident {REST_SECONDS} s after the load": f"{rested:.1f} MiB",
    }


def attempt(client: Client, request: Request) -> str:
    """The kind of answer. A refused client comes back far sooner than it is asked to."""
    try:
        outcome = client.send(request)
    except (OSError, http.client.HTTPException) as error:
        time.sleep(PAUSE_SECONDS)
        return type(error).__name__
    status = outcome.reply.status
    if status == http.HTTPStatus.OK:
        return SERVED if outcome.reply_bytes == RESULT_BYTES else f"200 with {outcome.reply_bytes} bytes"
    time.sleep(PAUSE_SECONDS)
    asked_back = status == http.HTTPStatus.SERVICE_UNAVAILABLE and "Retry-After" in outcome.reply.headers
    return REFUSED if asked_back else str(status)


def overtaking_rows(program: str, runs: int) -> Iterator[list[str]]:
    sort = binary_request(sparse_sort(1_000_000, (1000, 2000, 3000), np.float32))
    sorters = SORTERS_PER_WORKER * machine.CPUS
    with Daemon(program, "--workers", str(machine.CPUS)) as daemon, Client(daemon) as client:
        alone = median_milliseconds(lambda: served(client, sort).milliseconds, runs)
        with crowd(daemon, sorters, lambda sorter: served(sorter, sort)) as sorts:
            time.sleep(1)
            latencies = probe(client, TINY)
    median = statistics.median(latencies)
    waits = [outcome.reply.timing()["queue"] for outcome in sorts]
    loaded = statistics.median(outcome.milliseconds for outcome in sorts)
    figures = {
        "a sort alone, median": f"{figure(alone)} ms",
        "a sort under the load, median": f"{figure(loaded)} ms",
        "its wait in the queue, median": f"{figure(statistics.median(waits))} ms",
        "a tiny request under the load, median": f"{figure(median)} ms",
        "a tiny request under the load, 99th percentile": f"{figure(np.percentile(latencies, 99))} ms",
        "tiny request's median ÷ a sort alone": f"{median / alone:.3f}",
    }
    situation = f"{sorters} clients sorting a million entries on {machine.CPUS} workers"
    return report.headed_rows(situation, figures)


def probe(client: Client, request: Request) -> list[float]:
    """Spaced out, since requests sent back to back would mostly sample the moments when they are quick."""
    latencies = []
    deadline = time.monotonic() + LOAD_SECONDS
    while time.monotonic() < deadline:
        latencies.append(served(client, request).milliseconds)
        time.sleep(PAUSE_SECONDS)
    return latencies


def served(client: Client, request: Request) -> Outcome:
    outcome = client.send(request)
    outcome.reply.checked()
    return outcome
