"""Runs the chosen cases. The report goes to standard output as Markdown, and progress to standard error."""

import argparse
import sys
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

import torch
from peers.daemon import Daemon, RefusedError

from bench import machine, report
from bench.case import Case
from bench.cases import GROUPS
from bench.measure import Measurement, measure

Builders = dict[str, Callable[[], Case]]


def choose(patterns: Sequence[str]) -> dict[str, Builders]:
    """The cases, by group, whose name or whose group's name fits one of the patterns."""
    chosen: dict[str, Builders] = {}
    for pattern in patterns:
        matches = [
            (group, name)
            for group, cases in GROUPS.items()
            for name in cases
            if fnmatchcase(group, pattern) or fnmatchcase(name, pattern)
        ]
        if not matches:
            known = "".join(f"\n  {group}: {' '.join(cases)}" for group, cases in GROUPS.items())
            raise SystemExit(f"bench: no group or case is named '{pattern}'. Choose from:{known}")
        for group, name in matches:
            chosen.setdefault(group, {})[name] = GROUPS[group][name]
    return chosen


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("program", help="the daemon's executable")
    parser.add_argument("patterns", nargs="*", default=["*"], help="groups or cases; * and ? are wildcards")
    parser.add_argument("--runs", type=int, default=9, help="timed runs for each figure")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error(f"--runs is {arguments.runs}, but must be at least 1")
    return arguments


def measure_group(cases: Builders, program: str, runs: int) -> list[Measurement]:
    measurements = []
    for name, build in cases.items():
        print(f"timing {name}", file=sys.stderr)
        try:
            measurements.append(measure(name, build(), program, runs))
        except RefusedError as error:
            raise SystemExit(f"bench: {name}: tensord answered {error}") from error
    return measurements


def main() -> None:
    arguments = parse_arguments()
    chosen = choose(arguments.patterns)
    torch.set_num_threads(machine.CPUS)
    with Daemon(arguments.program) as daemon:
        daemon.post("identity", b"[1]").checked()
        idle = machine.resident_mebibytes(daemon.process.pid)
    print(f"- Hardware: {machine.hardware()}")
    print(f"- Peers: {machine.peer_versions()}")
    print(f"- Idle daemon, after one small request: {idle:.1f} MiB resident")
    print(report.legend(arguments.runs), flush=True)
    for group, cases in chosen.items():
        measurements = measure_group(cases, arguments.program, arguments.runs)
        print(f"\n### {group}\n\n{report.summary_table(measurements)}")
        print(f"\n### {group}: every variant\n\n{report.variant_table(measurements)}", flush=True)


if __name__ == "__main__":
    main()
