"""PyTorch's own exports, by both exporters at old and new opsets, at other sizes than the traced one."""

import contextlib
import io
import logging
import re
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from daemon import Daemon
from torch_modules import JOBS, Job

PAGE = Path(__file__).parents[2] / "docs" / "onnx.md"
# By exporter. A job whose ops are younger than an opset takes its own oldest.
OPSETS = {"script": (9, 13, 20), "dynamo": (18, 23)}
TRACED_SIZES = {"n": 4, "t": 6, "u": 9, "h": 10, "w": 12}
OTHER_SIZES = ({"n": 1, "t": 11, "u": 5, "h": 7, "w": 4}, {"n": 37, "t": 3, "u": 20, "h": 21, "w": 33})


class Wrapped(torch.nn.Module):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.function = job.function

    def forward(self, *tensors):
        return self.function(*tensors)


def inputs_of(job: Job, sizes) -> dict[str, torch.Tensor]:
    random = torch.Generator().manual_seed(sum(sizes.values()))
    shapes = {name: [sizes.get(size, size) for size in shape] for name, shape in job.shapes.items()}
    return {name: torch.randn(shape, generator=random) for name, shape in shapes.items()}


def results_of(job: Job, inputs) -> dict[str, np.ndarray]:
    results = job.function(*inputs.values())
    return {f"y{i}": y.numpy() for i, y in enumerate(results if isinstance(results, tuple) else [results])}


def export(folder: str, name: str, exporter: str, opset: int) -> None:
    job = JOBS[name]
    inputs = inputs_of(job, TRACED_SIZES)
    axes = {
        key: {at: size for at, size in enumerate(shape) if isinstance(size, str)}
        for key, shape in job.shapes.items()
    }
    dynamic = (
        {"dynamic_shapes": (tuple(dict.fromkeys(each, torch.export.Dim.DYNAMIC) for each in axes.values()),)}
        if exporter == "dynamo"
        else {"dynamic_axes": axes}
    )
    logging.disable(logging.WARNING)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        torch.onnx.export(
            Wrapped(job).eval(),
            tuple(inputs.values()),
            Path(folder, f"{name}_{exporter}_{opset}.onnx"),
            input_names=list(inputs),
            output_names=list(results_of(job, inputs)),
            opset_version=opset,
            dynamo=exporter == "dynamo",
            **dynamic,
        )


@cache
def exported():
    """The folder, and the exports in it. It is made once for both simd modes, and on two cores."""
    folder = tempfile.TemporaryDirectory(prefix="tensord-exports-")
    exports = {
        (name, exporter, max(opset, job.since))
        for name, job in JOBS.items()
        for exporter, opsets in OPSETS.items()
        for opset in opsets
    }
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for future in [pool.submit(export, folder.name, *each) for each in exports]:
            future.result()
    return folder, sorted(exports)


def compare(daemon, op: str, job: Job, sizes) -> None:
    inputs = inputs_of(job, sizes)
    results = daemon.call(op, {name: x.numpy() for name, x in inputs.items()}, {"format": "npz"}).arrays()
    expected = results_of(job, inputs)
    assert list(results) == list(expected)
    for name, y in expected.items():
        np.testing.assert_allclose(results[name], y, rtol=1e-4, atol=2e-5, err_msg=name, strict=True)


def follow_the_manual(program: str) -> None:
    """Runs the page's Python and then its calls, whose replies are the comments below them."""
    blocks = dict(re.findall(r"^```(python|bash)\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", blocks["python"]], cwd=folder, capture_output=True, check=True)
        with Daemon(program, "--pipelines", f"{folder}/graphs") as served:
            calls = blocks["bash"].replace("localhost:8000", f"--noproxy '*' 127.0.0.1:{served.port}")
            done = subprocess.run(
                ["sh", "-ec", calls], cwd=folder, capture_output=True, text=True, check=True
            )
    assert done.stdout.splitlines() == re.findall(r"^# (.*)", calls, re.MULTILINE), done.stdout


def checks(daemon):
    folder, exports = exported()
    simd = daemon.command[daemon.command.index("--simd") + 1]
    if simd == "auto":
        yield "the manual's example", partial(follow_the_manual, daemon.command[0])
    with Daemon(daemon.command[0], "--simd", simd, "--pipelines", folder.name) as served:
        for name, exporter, opset in exports:
            op = f"{name}_{exporter}_{opset}"
            for sizes in OTHER_SIZES:
                yield f"{op} at {sizes}", partial(compare, served, op, JOBS[name], sizes)
