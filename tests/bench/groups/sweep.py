"""Whether the speed is general: each core op against NumPy, over widths, ranks, densities and sizes."""

import statistics
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from peers.daemon import Daemon

from bench import report
from bench.case import NUMPY, Case, Points
from bench.cases import sweep_dense, sweep_sparse
from bench.client import Client, Request, binary_body
from bench.measure import time_variant
from bench.timing import median_milliseconds

SWEEPS: Mapping[str, Callable[[], Points]] = {**sweep_dense.SWEEPS, **sweep_sparse.SWEEPS}
# A call of microseconds needs more samples for a steady median, and they cost nothing.
SMALL_BODY_BYTES = 2**18
SMALL_RUNS_FACTOR = 20


@dataclass(frozen=True)
class Point:
    summary: str
    tensord: float
    numpy: float

    @property
    def lead(self) -> float:
        return self.numpy / self.tensord


def measure_point(daemon: Daemon, client: Client, case: Case, runs: int) -> Point:
    body = binary_body(case)
    runs *= SMALL_RUNS_FACTOR if len(body) < SMALL_BODY_BYTES else 1
    request = Request(case.op, body, {**case.query, "format": "safetensors"})
    tensord = median_milliseconds(lambda: client.send(request).reply.timing()["compute"], runs)
    arrays = daemon.post(case.op, body, request.query).arrays()
    expected = {result: arrays[result] for result in case.results}
    # A case lists NumPy's variants first, so the other peers are never set up.
    variants = takewhile(lambda variant: variant.peer == NUMPY, case.variants)
    name = f"{case.op}, {case.summary}"
    timings = [time_variant(name, variant, expected, case.tolerance, runs) for variant in variants]
    return Point(case.summary, tensord, min(timing.milliseconds for timing in timings))


def measure_points(op: str, program: str, runs: int) -> list[Point]:
    print(f"sweeping {op}", file=sys.stderr)
    # The two connections wait while NumPy is timed.
    with Daemon(program, "--max-body", "2G", "--idle-timeout", "600s") as daemon, Client(daemon) as client:
        return [measure_point(daemon, client, case, runs) for case in SWEEPS[op]()]


def points_table(op: str, points: list[Point]) -> str:
    rows = (
        [
            each.summary,
            report.figure(each.tensord),
            report.figure(each.numpy),
            report.ratio(each.numpy, each.tensord),
        ]
        for each in points
    )
    return report.table([op, "tensord", "NumPy", "NumPy ÷ tensord"], rows, text_columns=1)


def summary_row(op: str, points: list[Point]) -> list[str]:
    worst = min(points, key=lambda each: each.lead)
    median = statistics.median(each.lead for each in points)
    behind = sum(each.lead < 1 for each in points)
    return [op, worst.summary, f"{worst.lead:.2f}x", f"{median:.1f}x", str(len(points)), str(behind)]


def measure(ops: list[str], program: str, runs: int) -> Iterator[str]:
    rows = []
    for op in ops:
        points = measure_points(op, program, runs)
        rows.append(summary_row(op, points))
        yield points_table(op, points)
    header = ["op", "worst point", "NumPy ÷ tensord there", "median", "points", "behind NumPy"]
    yield report.table(header, rows, text_columns=2)


GROUPS = {"sweep": partial(measure, list(SWEEPS)), **{f"sweep_{op}": partial(measure, [op]) for op in SWEEPS}}
