"""A call through shared memory, beside the same call with its tensors on the socket."""

import statistics
from collections.abc import Iterator

import numpy as np
from peers.daemon import Daemon, Query, npy_bytes
from peers.regions import PREFIX, registered

from bench import report
from bench.client import Client, Request
from bench.groups.inference import inference_request
from bench.inputs import dense
from bench.report import figure

SHAPE = (4, 64, 128, 128)
# An op that reads and writes in place, and one whose input and result are copied.
CALLS: dict[str, Query] = {"reorg": {"stride": 2}, "relu": {}}


def measure(program: str, runs: int) -> Iterator[str]:
    x = dense(SHAPE, np.float32)
    yield (
        f"One float32 tensor of {x.nbytes / 2**20:.0f} MiB. Times are the median round trip of {runs} warm "
        "requests, taken in turns. Each result in the region is compared with the reply over TCP."
    )
    with Daemon(program, "--shared-memory", PREFIX) as daemon:
        rows = [compare(daemon, op, query, x, runs) for op, query in CALLS.items()]
    yield report.table(["op", "TCP ms", "shared memory ms", "ratio"], rows, text_columns=1)


def compare(daemon: Daemon, op: str, query: Query, x: np.ndarray, runs: int) -> list[str]:
    expected = daemon.post(op, npy_bytes(x), query).array().ravel()
    on_socket = inference_request(op, x, query, misalignment=0)
    with registered(daemon.request, 2 * x.nbytes) as region, Client(daemon) as client:
        source, target = np.frombuffer(region.memory, x.dtype).reshape(2, -1)
        source[:] = x.ravel()
        shared = Request(op, region.request("FP32", x.shape, **query), route=on_socket.route)
        times = []
        for _ in range(runs + 1):
            target[:] = -1
            outcomes = [client.send(on_socket), client.send(shared)]
            for outcome in outcomes:
                outcome.reply.checked()
            assert np.array_equal(target, expected), f"{op} left a wrong result in the region"
            times.append([outcome.milliseconds for outcome in outcomes])
    tcp, memory = map(statistics.median, zip(*times[1:], strict=True))
    return [op, figure(tcp), figure(memory), report.ratio(tcp, memory)]
