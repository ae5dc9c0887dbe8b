"""How much gets done when uploads exceed the memory budget, and what large transfers cost small requests."""

import statistics
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from peers.daemon import Daemon, npy_bytes, npz_bytes

from bench import machine, report
from bench.client import Client, Request
from bench.groups.limits_load import (
    BUDGET_MEBIBYTES,
    LOAD_SECONDS,
    RESULT_BYTES,
    SERVED,
    TINY,
    attempt,
    crowd,
    probe,
    served,
)
from bench.inputs import dense
from bench.report import figure

BUDGET_FLAG = f"--max-memory={BUDGET_MEBIBYTES}M"
CALM_CLIENTS = 3
OVERLOADS = (2, 4, 8)
DOWNLOADERS = 4
WARM_UP_SECONDS = 1


def measure(program: str, _runs: int) -> Iterator[str]:
    overloads = [f"{factor}x the budget" for factor in OVERLOADS]
    header = ["client", "calm, replies a second", *overloads, "refused", "peak ÷ budget"]
    yield report.table(header, goodput_rows(program), text_columns=1)
    yield report.table(["a tiny request", "median ms", "p99 ms"], latency_rows(program), text_columns=1)
    yield report.table(
        ["workers", "peak ÷ budget", "MiB 4 s later"], small_block_rows(program), text_columns=1
    )


def goodput_rows(program: str) -> Iterator[list[str]]:
    body = npy_bytes(dense((RESULT_BYTES // 2**22, 64, 128, 128), np.float32))
    reorg = Request("reorg", body, {"stride": 2, "format": "raw"})
    clients = [CALM_CLIENTS, *(factor * BUDGET_MEBIBYTES * 2**20 // RESULT_BYTES for factor in OVERLOADS)]
    for name, request in (
        ("sends first", reorg),
        ("`Expect: 100-continue`", replace(reorg, headers={"Expect": "100-continue"})),
        ("chunked", replace(reorg, body=[body[at : at + 2**20] for at in range(0, len(body), 2**20)])),
    ):
        (calm, *rates), failures, peaks = zip(*(goodput(program, request, n) for n in clients), strict=True)
        ratios = [f"{rate / calm:.2f}" for rate in rates]
        yield [name, figure(calm), *ratios, str(sum(failures)), f"{max(peaks):.2f}"]


def goodput(program: str, request: Request, clients: int) -> tuple[float, int, float]:
    """Whole replies a second, the number of other answers, and the peak as a share of the budget."""
    with Daemon(program, BUDGET_FLAG) as daemon:
        with crowd(daemon, clients, lambda client: attempt(client, request)) as answers:
            time.sleep(WARM_UP_SECONDS)
            before, start = len(answers), time.monotonic()
            time.sleep(LOAD_SECONDS)
            rate = Counter(answers[before:])[SERVED] / (time.monotonic() - start)
        peak = machine.peak_mebibytes(daemon.process.pid)
    return rate, len(answers) - answers.count(SERVED), peak / BUDGET_MEBIBYTES


def latency_rows(program: str) -> Iterator[list[str]]:
    download = Request("dilate", b"[1,2]", {"strides": 4 * RESULT_BYTES // 8 - 1, "format": "raw"})
    upload = Request("shape", npy_bytes(np.zeros(4 * RESULT_BYTES, np.uint8)))
    for name, request, clients in (
        ("alone", TINY, 0),
        (f"beside {DOWNLOADERS} downloads", download, DOWNLOADERS),
        (f"beside {DOWNLOADERS} uploads", upload, DOWNLOADERS),
    ):
        with (
            Daemon(program) as daemon,
            Client(daemon) as client,
            crowd(daemon, clients, lambda other, request=request: served(other, request)),
        ):
            latencies = probe(client, TINY)
        yield [name, figure(statistics.median(latencies)), figure(np.percentile(latencies, 99))]


def small_block_rows(program: str) -> Iterator[list[str]]:
    """Each job holds a thousand blocks of 120 kB, and small requests never leave the daemon in peace."""
    frames = {f"x{i}": np.zeros((1, 200, 200, 3), np.uint8) for i in range(1000)}
    concat = Request("concat", npz_bytes(frames, compressed=True), {"axis": 0})
    for workers in (2, 8, 64):
        with (
            Daemon(program, BUDGET_FLAG, f"--workers={workers}") as daemon,
            Client(daemon) as client,
            crowd(daemon, 1, lambda prober: (served(prober, TINY), time.sleep(0.2))),
        ):
            for _ in range(max(16, 2 * workers)):
                served(client, concat)
            time.sleep(4)
            pid = daemon.process.pid
            peak, rested = machine.peak_mebibytes(pid), machine.resident_mebibytes(pid)
        yield [str(workers), f"{peak / BUDGET_MEBIBYTES:.2f}", f"{rested:.1f}"]
