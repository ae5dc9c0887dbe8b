"""What a binary request costs through the Open Inference Protocol, beside the same request as .npy."""

import json
import sys
from collections.abc import Iterator

import numpy as np
from peers.daemon import Query, npy_bytes

from bench import report
from bench.client import Request
from bench.groups.scaling import cost
from bench.inputs import dense
from bench.report import figure

SHAPE = (16, 64, 128, 128)
CALLS: dict[str, Query] = {"identity": {}, "reorg": {"stride": 2}}


def measure(program: str, runs: int) -> Iterator[str]:
    x = dense(SHAPE, np.float32)
    mebibytes = x.nbytes / 2**20
    yield (
        f"One float32 tensor of {mebibytes:.0f} MiB, each row on a fresh daemon. Times are the least of "
        f"{runs} requests; the server's is the sum of `Server-Timing`. Peak is the daemon's `VmHWM`, and "
        "copies are the peak beyond that of the .npy request, in tensors."
    )
    rows = []
    for op, query in CALLS.items():
        print(f"inference {op}", file=sys.stderr)
        costs = {
            "/v1, .npy": cost(program, Request(op, npy_bytes(x), query), runs),
            "/v2, aligned": cost(program, inference_request(op, x, query, misalignment=0), runs),
            "/v2, misaligned": cost(program, inference_request(op, x, query, misalignment=1), runs),
        }
        for name, each in costs.items():
            copies = (each.peak_mebibytes - costs["/v1, .npy"].peak_mebibytes) / mebibytes
            times = map(figure, (each.server_milliseconds, each.round_trip_milliseconds))
            rows.append([op, name, *times, f"{each.peak_mebibytes:.0f}", f"{copies:z.2f}"])
    header = ["op", "request", "server ms", "round trip ms", "peak MiB", "more copies"]
    yield report.table(header, rows, text_columns=2)


def inference_request(op: str, x: np.ndarray, parameters: Query, misalignment: int) -> Request:
    tensor = {"name": "x", "datatype": "FP32", "shape": x.shape, "parameters": {"binary_data_size": x.nbytes}}
    head = json.dumps({"inputs": [tensor], "parameters": {**parameters, "binary_data_output": True}}).encode()
    head += b" " * ((misalignment - len(head)) % x.itemsize)
    headers = {"Inference-Header-Content-Length": str(len(head))}
    return Request(op, head + x.tobytes(), headers=headers, route="/v2/models/{op}/infer")
