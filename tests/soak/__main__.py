"""Loads a daemon of its own with a mix of requests, then checks that it has given everything back."""

import argparse
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace

from daemon import Daemon

from soak import model
from soak.crowd import Tally
from soak.limits import FLAGS, MAX_MEMORY, MEBIBYTE, PATIENCE_SECONDS
from soak.load import FAILED, KIND_NAMES, OVERLOADED, Load
from soak.report import Checks, report
from soak.usage import Usage, metrics_of, usage_of

INTERVALS = 10
SAMPLE_SECONDS = 0.1
# Code and stacks that the load paged in, and what malloc keeps.
IDLE_SLACK_MEBIBYTES = 16
MOST_PEAK_MEBIBYTES = 1.25 * MAX_MEMORY / MEBIBYTE


def outcomes_text(tally: Tally, kind: str | None = None) -> str:
    outcomes: Counter[str] = Counter()
    for (name, outcome), count in tally.items():
        if kind in (None, name):
            outcomes[outcome] += count
    return ", ".join(f"{outcome}: {count}" for outcome, count in sorted(outcomes.items())) or "never ran"


def watch(daemon: Daemon, load: Load, seconds: float) -> None:
    print("seconds  resident MiB  descriptors  outcomes")
    began = time.monotonic()
    before: Tally = Counter()
    for interval in range(1, INTERVALS + 1):
        samples = [usage_of(daemon)]
        while time.monotonic() < began + seconds * interval / INTERVALS:
            time.sleep(SAMPLE_SECONDS)
            samples.append(usage_of(daemon))
        resident = [sample.resident_mebibytes for sample in samples]
        descriptors = [sample.descriptors for sample in samples]
        tally = load.tally()
        print(
            f"{time.monotonic() - began:7.0f}  {min(resident):5.0f} to {max(resident):3.0f}  "
            f"{min(descriptors):4} to {max(descriptors):3}  {outcomes_text(tally - before)}",
            flush=True,
        )
        before = tally


def kind_checks(tally: Tally) -> Checks:
    for kind in KIND_NAMES:
        outcomes = {outcome for name, outcome in tally if name == kind}
        passed = FAILED not in outcomes and bool(outcomes - {OVERLOADED})
        yield passed, f"{kind:18} {outcomes_text(tally, kind)}"


def usage_checks(start: Usage, now: Usage) -> Checks:
    yield now.descriptors == start.descriptors, f"descriptors: {now.descriptors}, from {start.descriptors}"
    yield (
        now.resident_mebibytes <= start.resident_mebibytes + IDLE_SLACK_MEBIBYTES,
        f"resident when idle: {now.resident_mebibytes:.1f} MiB, from {start.resident_mebibytes:.1f}",
    )


def idle_checks(daemon: Daemon, start: Usage) -> Checks:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline and metrics_of(daemon)["memory_kept_bytes"]:
        time.sleep(SAMPLE_SECONDS)
    kept = model.kept_connections(daemon)
    yield kept <= model.MOST_KEPT_CONNECTIONS, f"connections kept for the model server: {kept}"
    start = replace(start, descriptors=start.descriptors + kept)
    while time.monotonic() < deadline and not all(ok for ok, _ in usage_checks(start, usage_of(daemon))):
        time.sleep(SAMPLE_SECONDS)
    end = usage_of(daemon)
    yield from usage_checks(start, end)
    yield (
        end.peak_mebibytes <= MOST_PEAK_MEBIBYTES,
        f"resident at the peak: {end.peak_mebibytes:.1f} MiB, of {MOST_PEAK_MEBIBYTES:.0f} allowed",
    )
    metrics = metrics_of(daemon)
    for gauge in (
        "memory_used_bytes",
        "memory_kept_bytes",
        "queue_depth",
        "jobs_running",
        "jobs_waiting_for_memory",
    ):
        yield metrics[gauge] == 0, f"tensord_{gauge}: {metrics[gauge]:.0f}"
    for name, count in metrics.items():
        if name.startswith("refusals_total"):
            print(f"       tensord_{name}: {count:.0f}")
    errors = [line for line in daemon.log().splitlines() if line.split()[1:2] == ["error"]]
    yield not errors, "\n".join([f"errors in the log: {len(errors)}", *errors[:5]])


def checks(program: str, seconds: float, seed: int) -> Checks:
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            model.served() as model_flags,
            Daemon(program, *FLAGS, *model_flags, f"--socket={folder}/socket") as daemon,
        ):
            start = usage_of(daemon)
            with Load(daemon, f"{folder}/socket", seed) as load:
                watch(daemon, load, seconds)
            yield from kind_checks(load.tally())
            yield from idle_checks(daemon, start)
    except (RuntimeError, OSError) as error:
        yield False, f"{type(error).__name__}: {error}"
    else:
        # A Daemon raises at its exit for any other status.
        yield True, "SIGTERM: status 0"


def main() -> int:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("program", help="the daemon to start")
    parser.add_argument("--seconds", type=float, required=True, help="10 or more, for every kind to run")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    return report(checks(options.program, options.seconds, options.seed))


if __name__ == "__main__":
    sys.exit(main())
