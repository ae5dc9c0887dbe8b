"""Times one case on tensord, on each peer and as a memcpy, and checks that the results agree."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from peers.daemon import SHIPPED_PIPELINES, Daemon

from bench import machine
from bench.case import Case, Variant, garbage
from bench.client import binary_body
from bench.timing import elapsed_milliseconds, median_milliseconds

Tensors = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Timing:
    peer: str
    variant: str
    milliseconds: float


@dataclass(frozen=True)
class Measurement:
    name: str
    summary: str
    tensord: float
    memcpy: float
    timings: list[Timing]
    yardstick: str
    peak_mebibytes: float

    def fastest(self, peer: str | None = None) -> float | None:
        return min((each.milliseconds for each in self.timings if peer in (None, each.peer)), default=None)

    def fastest_named(self, start: str) -> float | None:
        named = (each.milliseconds for each in self.timings if each.variant.startswith(start))
        return min(named, default=None)


def measure(name: str, case: Case, program: str, runs: int) -> Measurement:
    expected, tensord, peak = time_tensord(case, program, runs)
    timings = [time_variant(name, variant, expected, case.tolerance, runs) for variant in case.variants]
    touched = sum(array.nbytes for array in (*case.tensors.values(), *expected.values()))
    summary = f"{case.summary}, within {case.tolerance:g}" if case.tolerance else case.summary
    return Measurement(name, summary, tensord, time_memcpy(touched // 2, runs), timings, case.yardstick, peak)


@contextmanager
def serving(case: Case, program: str) -> Iterator[Daemon]:
    """A daemon for each case, so that none inherits another's buffers or runs beside the peers."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(SHIPPED_PIPELINES, folder, dirs_exist_ok=True)
        for name, content in case.files.items():
            Path(folder, name).write_bytes(content)
        with Daemon(program, "--pipelines", folder) as daemon:
            yield daemon


def time_tensord(case: Case, program: str, runs: int) -> tuple[Tensors, float, float]:
    """The results, the milliseconds, and the daemon's peak memory."""
    body = binary_body(case) if case.body is None else case.body
    query = {**case.query, "format": "npz"}
    with serving(case, program) as daemon:

        def sample() -> float:
            phases = daemon.post(case.op, body, query).timing()
            return phases["compute"] + (phases["decode"] if case.is_job else 0)

        milliseconds = median_milliseconds(sample, runs)
        arrays = daemon.post(case.op, body, query).arrays()
        peak = machine.peak_mebibytes(daemon.process.pid)
    return {result: arrays[result] for result in case.results}, milliseconds, peak


def time_variant(name: str, variant: Variant, expected: Tensors, tolerance: float, runs: int) -> Timing:
    results = variant.run()
    arrays = results if isinstance(results, tuple) else (results,)
    for (result, ours), theirs in zip(expected.items(), arrays, strict=True):
        judge = variant.judge or (lambda _, theirs, ours: difference(theirs, ours, tolerance))
        if fault := judge(result, np.asarray(theirs), ours):
            raise SystemExit(f"bench: {name}: `{result}` from {variant.peer} ({variant.name}) {fault}")
    milliseconds = median_milliseconds(lambda: elapsed_milliseconds(variant.run), runs)
    return Timing(variant.peer, variant.name, milliseconds)


def difference(theirs: np.ndarray, ours: np.ndarray, tolerance: float = 0.0) -> str | None:
    if (theirs.dtype, theirs.shape) != (ours.dtype, ours.shape):
        return f"is {theirs.dtype} {theirs.shape}, but tensord's is {ours.dtype} {ours.shape}"
    if not theirs.flags.c_contiguous:
        return "is not row-major, so part of the job is left undone"
    if tolerance and ours.dtype.kind == "f":
        wrong = np.flatnonzero(~np.isclose(theirs, ours, rtol=tolerance, atol=0, equal_nan=True))
    else:
        bits = f"u{ours.itemsize}"
        wrong = np.flatnonzero(theirs.view(bits) != ours.view(bits))
    if wrong.size:
        at = wrong[0]
        return (
            f"has {theirs.flat[at]} at element {at}, but tensord's has {ours.flat[at]} ({wrong.size} differ)"
        )
    return None


def time_memcpy(size: int, runs: int) -> float:
    source, target = garbage((size,), np.uint8), garbage((size,), np.uint8)
    return median_milliseconds(lambda: elapsed_milliseconds(lambda: np.copyto(target, source)), runs)
