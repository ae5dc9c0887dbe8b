"""Whether time and memory grow in step with the input: each core op and format at two sizes."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from peers.daemon import Daemon, npy_bytes, npz_bytes, raw_headers

from bench import machine, report
from bench.cases import core
from bench.client import Client, Request, binary_request
from bench.inputs import dense
from bench.report import figure

GROWTH = 10
MOST_RUNS = 3
BINARY_ELEMENTS = 16_000_000
# Fewer, since Python is slow to write these bodies.
DEFLATED_ELEMENTS = 2_000_000
JSON_ELEMENTS = 1_000_000


@dataclass(frozen=True)
class Cost:
    server_milliseconds: float
    round_trip_milliseconds: float
    wire_mebibytes: float
    peak_mebibytes: float


def measure(program: str, runs: int) -> Iterator[str]:
    runs = min(runs, MOST_RUNS)
    yield (
        f"Each pair is the base size, then {GROWTH} times it, each on a fresh daemon. Times are the least of "
        f"{runs} requests; the server's is the sum of `Server-Timing`. Wire is request plus reply, and peak "
        "is the daemon's `VmHWM`, idle memory included."
    )
    rows = []
    for name, build in builders().items():
        print(f"scaling {name}", file=sys.stderr)
        rows.append(row(name, *(cost(program, build(times), runs) for times in (1, GROWTH))))
    header = ["case", "wire MiB", "server ms", "growth", "round trip ms", "growth", "peak ÷ wire"]
    yield report.table(header, rows, text_columns=1)


def builders() -> dict[str, Callable[[int], Request]]:
    return {
        **{name: partial(core_request, name) for name in core.CASES},
        "identity, json": json_request,
        "identity, npy": lambda times: Request("identity", npy_bytes(floats(BINARY_ELEMENTS * times))),
        "identity, npz stored": lambda times: npz_request(BINARY_ELEMENTS * times, compressed=False),
        "identity, npz deflated": lambda times: npz_request(DEFLATED_ELEMENTS * times, compressed=True),
        "identity, raw": raw_request,
    }


def floats(count: int) -> np.ndarray:
    return dense((count,), np.float32)


def core_request(name: str, times: int) -> Request:
    return binary_request(core.scaled(times)[name]())


def json_request(times: int) -> Request:
    numbers = ",".join(map(str, floats(JSON_ELEMENTS))).encode()
    return Request("identity", b'{"dtype":"float32","data":[%b]}' % b",".join([numbers] * times))


def npz_request(count: int, *, compressed: bool) -> Request:
    return Request("identity", npz_bytes({"x": floats(count)}, compressed=compressed))


def raw_request(times: int) -> Request:
    x = floats(BINARY_ELEMENTS * times)
    return Request("identity", x.tobytes(), headers=raw_headers(x))


def cost(program: str, request: Request, runs: int) -> Cost:
    assert isinstance(request.body, bytes), "a streamed body can be sent only once"
    with Daemon(program, "--max-body", "2G") as daemon, Client(daemon) as client:
        outcomes = [client.send(request) for _ in range(runs)]
        peak = machine.peak_mebibytes(daemon.process.pid)
    return Cost(
        min(sum(outcome.reply.timing().values()) for outcome in outcomes),
        min(outcome.milliseconds for outcome in outcomes),
        (len(request.body) + outcomes[0].reply_bytes) / 2**20,
        peak,
    )


def row(name: str, small: Cost, large: Cost) -> list[str]:
    def times(before: float, after: float) -> list[str]:
        return [f"{figure(before)}, {figure(after)}", report.ratio(after, before)]

    return [
        name,
        ", ".join(f"{each.wire_mebibytes:.0f}" for each in (small, large)),
        *times(small.server_milliseconds, large.server_milliseconds),
        *times(small.round_trip_milliseconds, large.round_trip_milliseconds),
        ", ".join(f"{each.peak_mebibytes / each.wire_mebibytes:.2f}" for each in (small, large)),
    ]
