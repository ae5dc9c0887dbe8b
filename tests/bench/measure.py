"""Times one case on tensord, on each peer and as a memcpy, and checks that the results agree."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from peers.daemon import Daemon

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

    def fastest(self, peer: str | None = None) -> float | None:
        return min((each.milliseconds for each in self.timings if peer in (None, each.peer)), default=None)

    def fastest_named(self, start: str) -> float | None:
        named = (each.milliseconds for each in self.timings if each.variant.startswith(start))
        return min(named, default=None)


def measure(name: str, case: Case, program: str, runs: int) -> Measurement:
    expected, tensord = time_tensord(case, program, runs)
    timings = [time_variant(name, variant, expected, case.tolerance, runs) for variant in case.variants]
    touched = sum(array.nbytes for array in (*case.tensors.values(), *expected.values()))
    summary = f"{case.summary}, within {case.tolerance:g}" if case.tolerance else case.summary
    return Measurement(name, summary, tensord, time_memcpy(touched // 2, runs), timings, case.yardstick)


def time_tensord(case: Case, program: str, runs: int) -> tuple[Tensors, float]:
    """A daemon for each case, so that none inherits another's buffers or runs beside the peers."""
    body = binary_body(case)
    query = {**case.query, "format": "npz"}
    with Daemon(program) as daemon:
        compute = median_milliseconds(lambda: daemon.post(case.op, body, query).timing()["compute"], runs)
        arrays = daemon.post(case.op, body, query).arrays()
    return {result: arrays[result] for result in case.results}, compute


def time_variant(name: str, variant: Variant, expected: Tensors, tolerance: float, runs: int) -> Timing:
    results = variant.run()
    arrays = results if isinstance(results, tuple) else (results,)
    for (result, ours), theirs in zip(expected.items(), arrays, strict=True):
        if fault := difference(np.asarray(theirs), ours, tolerance):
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
