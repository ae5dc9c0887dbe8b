"""Runs the chosen cases. The report goes to standard output as Markdown, and progress to standard error."""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

import torch
from peers.daemon import Daemon, RefusedError

from bench import chart, machine, report
from bench.cases import GROUPS, graphs
from bench.groups import NAMED_GROUPS
from bench.measure import Measurement, measure
from bench.wire import compare as wire
from bench.wire.cases import CASES as WIRE_CASES

Builders = Mapping[str, Callable[[], Any]]
Row = TypeVar("Row")

JOBS, CORE, GRAPHS, WIRE = "jobs", "core", "graphs", "wire"
COMPARISONS: Mapping[str, Builders] = {**GROUPS, WIRE: WIRE_CASES}


def choose(patterns: Sequence[str]) -> dict[str, Builders]:
    """The cases, by group, whose name or whose group's name fits one of the patterns."""
    chosen: dict[str, dict[str, Callable[[], Any]]] = {}
    for pattern in patterns:
        matches = [
            (group, name)
            for group, cases in COMPARISONS.items()
            for name in cases
            if fnmatchcase(group, pattern) or fnmatchcase(name, pattern)
        ]
        if not graphs.CASES and fnmatchcase(GRAPHS, pattern):
            chosen[GRAPHS] = {}
        elif not matches:
            known = "".join(f"\n  {group}: {' '.join(cases)}" for group, cases in COMPARISONS.items())
            known += f"\n  only by their full names: {' '.join(NAMED_GROUPS)}"
            raise SystemExit(f"bench: no group or case is named '{pattern}'. Choose from:{known}")
        for group, name in matches:
            chosen.setdefault(group, {})[name] = COMPARISONS[group][name]
    return chosen


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("program", help="the daemon's executable")
    parser.add_argument("patterns", nargs="*", default=["*"], help="groups or cases; * and ? are wildcards")
    parser.add_argument("--runs", type=int, default=9, help="timed runs for each figure")
    parser.add_argument("--chart", type=Path, help="the SVG that a run of all of jobs, core and wire writes")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error(f"--runs is {arguments.runs}, but must be at least 1")
    return arguments


def measure_group(
    time_case: Callable[[str, Any, str, int], Row], cases: Builders, program: str, runs: int
) -> list[Row]:
    rows = []
    for name, build in cases.items():
        print(f"timing {name}", file=sys.stderr)
        try:
            rows.append(time_case(name, build(), program, runs))
        except RefusedError as error:
            raise SystemExit(f"bench: {name}: tensord answered {error}") from error
    return rows


def compare_kernels(chosen: dict[str, Builders], program: str, runs: int) -> dict[str, list[Measurement]]:
    torch.set_num_threads(machine.CPUS)
    print(f"- Peers: {machine.peer_versions()}")
    print(report.legend(runs), flush=True)
    measured = {}
    for group, cases in chosen.items():
        if not cases:
            print(f"\n### {group}\n\n{graphs.SKIPPED}")
            continue
        measurements = measured[group] = measure_group(measure, cases, program, runs)
        print(f"\n### {group}\n\n{report.summary_table(measurements)}")
        if group == GRAPHS:
            print(f"\n{report.geometric_mean(measurements)}")
        print(f"\n### {group}: every variant\n\n{report.variant_table(measurements)}", flush=True)
    return measured


def compare_over_the_wire(cases: Builders, program: str, runs: int) -> list[wire.Comparison]:
    comparisons = measure_group(wire.compare, cases, program, runs)
    print(f"\n### {WIRE}\n\n{wire.legend(runs)}\n\n{wire.summary_table(comparisons)}")
    print(f"\n### {WIRE}: every server\n\n{wire.server_table(comparisons)}", flush=True)
    return comparisons


def draw_chart(
    kernels: Mapping[str, Sequence[Measurement]], requests: Sequence[wire.Comparison], path: Path
) -> None:
    def ratios(group: str) -> dict[str, float]:
        return {row.name: row.fastest() / row.tensord for row in kernels[group]}

    panels = {
        "Whole jobs: times as fast as the fastest peer": ratios(JOBS),
        "Core ops: times as fast as the fastest peer": ratios(CORE),
        "Over HTTP: times FastAPI's requests a second": {row.name: row.ratio() for row in requests},
    }
    chart.draw(panels, machine.hardware(), path)
    print(f"drew {path}", file=sys.stderr)


def run_named_group(group: str, program: str, runs: int) -> None:
    print(f"\n### {group}", flush=True)
    try:
        for block in NAMED_GROUPS[group](program, runs):
            print(f"\n{block}", flush=True)
    except RefusedError as error:
        raise SystemExit(f"bench: {group}: tensord answered {error}") from error


def main() -> None:
    arguments = parse_arguments()
    chosen = choose([pattern for pattern in arguments.patterns if pattern not in NAMED_GROUPS])
    with Daemon(arguments.program) as daemon:
        daemon.post("identity", b"[1]").checked()
        idle = machine.resident_mebibytes(daemon.process.pid)
    print(f"- Hardware: {machine.hardware()}")
    print(f"- Idle daemon, after one small request: {idle:.1f} MiB resident")
    wire_cases = chosen.pop(WIRE, None)
    kernels = compare_kernels(chosen, arguments.program, arguments.runs) if chosen else {}
    requests = compare_over_the_wire(wire_cases, arguments.program, arguments.runs) if wire_cases else []
    charted = {JOBS: chosen.get(JOBS), CORE: chosen.get(CORE), WIRE: wire_cases}
    if arguments.chart and all(cases == COMPARISONS[group] for group, cases in charted.items()):
        draw_chart(kernels, requests, arguments.chart)
    for group in NAMED_GROUPS:
        if group in arguments.patterns:
            run_named_group(group, arguments.program, arguments.runs)


if __name__ == "__main__":
    main()
