"""What one step of a pipeline costs on tiny tensors, and how compiling and running grow with the steps."""

import itertools
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from peers.daemon import Daemon, npy_bytes

from bench import report
from bench.client import Client, Request
from bench.report import figure

Step = tuple[str, dict[str, Any]]

STEPS = 250
X = np.array([[1, 2]], np.float32)
# Each is repeated. Each step takes the result of the one before.
PATTERNS: dict[str, Sequence[Step]] = {
    "`add` of a constant": [("add", {"b": 1})],
    "`mul` by an argument": [("mul", {"b": "$s0"})],
    "`reshape`": [("reshape", {"shape": [-1, 2]})],
    "`transpose`": [("transpose", {})],
    "`gather`": [("gather", {"indices": [1, 0], "axis": 1})],
    "`add` and `transpose` by turns": [("add", {"b": 1}), ("transpose", {})],
}


def definition(pattern: Sequence[Step], count: int) -> str:
    steps = [
        {"name": f"s{number + 1}", "op": op, "args": {"a" if "b" in args else "x": f"$s{number}", **args}}
        for number, (op, args) in zip(range(count), itertools.cycle(pattern), strict=False)
    ]
    return json.dumps({"arguments": ["s0"], "steps": steps})


def least_microseconds(client: Client, request: Request, phase: str, runs: int) -> float:
    return 1000 * min(client.send(request).reply.checked().timing()[phase] for _ in range(runs))


def measure(program: str, runs: int) -> Iterator[str]:
    yield report.table(["step", "µs a step"], step_rows(program, 50 * runs), text_columns=1)
    header = ["steps", "compiling, ms", "running, ms", "µs a step for both"]
    yield report.table(header, growth_rows(program, runs), text_columns=1)


def step_rows(program: str, runs: int) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        for number, pattern in enumerate(PATTERNS.values()):
            Path(folder, f"p{number}.json").write_text(definition(pattern, STEPS))
        with Daemon(program, "--pipelines", folder) as daemon, Client(daemon) as client:
            for number, name in enumerate(PATTERNS):
                whole = least_microseconds(client, Request(f"p{number}", npy_bytes(X)), "compute", runs)
                yield [name, f"{whole / STEPS:.3f}"]


def growth_rows(program: str, runs: int) -> Iterator[list[str]]:
    with Daemon(program) as daemon, Client(daemon) as client:
        for count in (100, 1000, 10_000):
            pipeline = definition(PATTERNS["`add` and `transpose` by turns"], count)
            body = f'{{"pipeline":{pipeline},"s0":{X.tolist()}}}'.encode()
            request = Request("", body, route="/v1/pipeline")
            times = [least_microseconds(client, request, phase, runs) for phase in ("decode", "compute")]
            yield [str(count), *(figure(time / 1000) for time in times), f"{sum(times) / count:.2f}"]
