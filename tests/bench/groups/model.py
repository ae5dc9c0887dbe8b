"""What a `model` step costs: the rate behind a slow model, and the time that it adds with an instant one."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from bench import report
from bench.report import figure
from bench.wire import servers, wrk
from bench.wire.cases import JSON, WireCase
from bench.wire.servers import HOST, Server

FORMATS = ("binary", "json")
WORKERS = 2
CLIENTS = 200
MODEL_MILLISECONDS = 50
LOAD_SECONDS = 5
MOST_LOAD_ROUNDS = 3
LEAST_SHARE = 0.8
MOST_ADDED_MILLISECONDS = 0.3
X = np.arange(16, dtype=np.float32)


def measure(program: str, runs: int) -> Iterator[str]:
    yield (
        f"{CLIENTS} clients, {WORKERS} workers and a model that takes {MODEL_MILLISECONDS} ms. "
        f"The share is of the rate that this allows, and should be {LEAST_SHARE} or more."
    )
    header = ["upstream format", "requests a second", "share", "median ms", "p99 ms", "CPU µs a request"]
    rounds = min(runs, MOST_LOAD_ROUNDS)
    yield report.table(header, [slow_row(program, form, rounds) for form in FORMATS], text_columns=1)
    yield (
        "One client, and a second tensord as the model. Times are medians. The added one includes the "
        f"model's own, and should be {MOST_ADDED_MILLISECONDS} ms or less."
    )
    header = ["upstream format", "without the step, ms", "with it, ms", "added ms"]
    yield report.table(header, [instant_row(program, form, runs) for form in FORMATS], text_columns=1)


def definition(middle: Sequence[dict[str, object]]) -> str:
    """(x + 1) * 2, with steps in the middle that change nothing."""
    steps = [{"name": "before", "op": "add", "args": {"a": "$x", "b": 1}}, *middle]
    steps.append({"op": "mul", "args": {"a": f"${steps[-1]['name']}", "b": 2}})
    return json.dumps({"arguments": [{"name": "x", "dtype": "float32"}], "steps": steps})


@contextmanager
def transformer(program: str, model_port: int, form: str) -> Iterator[Server]:
    step = {"name": "net", "model": "identity", "args": {"x": "$before"}, "outputs": ["x"]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "with_model.json").write_text(definition([step]))
        Path(folder, "without_model.json").write_text(definition([]))
        command = [program, "--log-level", "warn", "--workers", str(WORKERS), "--pipelines", folder]
        command += ["--upstream", f"http://{HOST}:{model_port}", "--upstream-format", form]
        with Server("tensord", command, {}) as server:
            yield server


def case(pipeline: str, clients: int, x: np.ndarray = X) -> WireCase:
    return WireCase(pipeline, f"/v1/ops/{pipeline}", JSON, json.dumps(x.tolist()).encode(), clients)


def checked_load(server: Server, pipeline: str) -> wrk.Round:
    """wrk sees only statuses. Requests with other numbers run beside it, so a reply that strays is caught."""
    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(wrk.load, server, case(pipeline, CLIENTS), LOAD_SECONDS)
        while not load.done():
            check_result(server, pipeline)
    return load.result()


def check_result(server: Server, pipeline: str) -> None:
    x = np.random.default_rng().integers(1000, size=X.size).astype(X.dtype)
    np.testing.assert_array_equal(server.post(case(pipeline, 1, x)).array(), (x + 1) * 2, strict=True)


def slow_row(program: str, form: str, rounds: int) -> list[str]:
    with (
        servers.model("bench.slow_model", str(MODEL_MILLISECONDS)) as port,
        transformer(program, port, form) as server,
    ):
        loads = [checked_load(server, "with_model") for _ in range(rounds)]
    middle = sorted(loads, key=lambda load: load.requests_a_second)[rounds // 2]
    if middle.p50_milliseconds < MODEL_MILLISECONDS:
        raise SystemExit(f"bench: replies took {middle.p50_milliseconds} ms, which is less than the model")
    return [
        form,
        f"{middle.requests_a_second:.0f}",
        f"{middle.requests_a_second / (CLIENTS * 1000 / MODEL_MILLISECONDS):.2f}",
        *map(
            figure, (middle.p50_milliseconds, middle.p99_milliseconds, 1000 * middle.server_cpu_milliseconds)
        ),
    ]


def instant_row(program: str, form: str, runs: int) -> list[str]:
    medians: dict[str, list[float]] = {"without_model": [], "with_model": []}
    with (
        Server("the model", [program, "--log-level", "warn"], {}) as model,
        transformer(program, model.port, form) as server,
    ):
        for _ in range(runs):
            for pipeline, times in medians.items():
                times.append(wrk.load(server, case(pipeline, 1), 1).p50_milliseconds)
                check_result(server, pipeline)
    without, including = map(np.median, medians.values())
    return [form, *map(figure, (without, including, including - without))]
