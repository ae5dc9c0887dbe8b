"""What a large constant costs: a lookup in it beside one in a small constant, and the memory it takes."""

import json
import signal
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from peers.daemon import Daemon, npy_bytes

from bench import machine, report

ROW_LENGTH = 256
ROWS_TAKEN = 100
MEBIBYTES = {"small": 1, "large": 256}
CALLS_PER_RUN = 100
# Freed pages are kept for reuse for up to three seconds.
GIVE_BACK_SECONDS = 3.5
RELOAD_SECONDS = 60


def measure(program: str, runs: int) -> Iterator[str]:
    calls = runs * CALLS_PER_RUN
    yield (
        f"A `gather` of {ROWS_TAKEN} random rows of {ROW_LENGTH} float32, others in each of {calls} calls. "
        "Times are medians, and each reply is checked. Two pipelines name the large table."
    )
    random = np.random.default_rng(0)
    tables = {name: random.random((size * 1024, ROW_LENGTH), np.float32) for name, size in MEBIBYTES.items()}
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        for name, table in tables.items():
            np.save(folder / f"{name}.npy", table)
            write_lookup(folder / f"{name}.json", f"{name}.npy")
        write_lookup(folder / "large_too.json", "large.npy")
        with Daemon(program, "--pipelines", path, "--max-memory", "1G", "--log-level", "info") as daemon:
            rows = [time_lookups(daemon, name, table, calls) for name, table in tables.items()]
            yield report.table(["table", "compute µs", "round trip µs"], rows, text_columns=1)
            rows = [["after the start", "-", resident(daemon)]]
            rows.append(["after a reload with no change", reload(daemon), resident(daemon)])
            np.save(folder / "large.npy", tables["large"][::-1])
            rows.append(["after a reload with the large table rewritten", reload(daemon), resident(daemon)])
            time_lookups(daemon, "large_too", tables["large"][::-1], 1)
            yield report.table(["moment", "reload ms", "resident MiB"], rows, text_columns=1)


def write_lookup(path: Path, table: str) -> None:
    step = {"op": "gather", "args": {"x": "$table", "indices": "$ids"}}
    path.write_text(json.dumps({"arguments": ["ids"], "constants": {"table": table}, "steps": [step]}))


def time_lookups(daemon: Daemon, op: str, table: np.ndarray, calls: int) -> list[str]:
    random = np.random.default_rng(1)
    computes, round_trips = [], []
    for _ in range(calls):
        ids = random.integers(len(table), size=ROWS_TAKEN)
        body = npy_bytes(ids)
        start = time.perf_counter()
        reply = daemon.post(op, body)
        round_trips.append((time.perf_counter() - start) * 1e6)
        computes.append(reply.timing()["compute"] * 1e3)
        if not np.array_equal(reply.array(), table[ids]):
            raise SystemExit(f"bench: {op} returned the wrong rows")
    medians = (f"{statistics.median(times):.0f}" for times in (computes, round_trips))
    return [f"{table.nbytes >> 20} MiB", *medians]


def reload(daemon: Daemon) -> str:
    """The milliseconds from SIGHUP to the log's line."""
    before = daemon.log().count("reloaded")
    start = time.perf_counter()
    daemon.process.send_signal(signal.SIGHUP)
    while daemon.log().count("reloaded") == before:
        if time.perf_counter() - start > RELOAD_SECONDS:
            raise SystemExit(f"bench: the reload did not end:\n{daemon.log()[-1000:]}")
        time.sleep(0.001)
    return f"{(time.perf_counter() - start) * 1000:.0f}"


def resident(daemon: Daemon) -> str:
    time.sleep(GIVE_BACK_SECONDS)
    return f"{machine.resident_mebibytes(daemon.process.pid):.0f}"
