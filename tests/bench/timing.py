"""One way to take a time, for tensord and its peers alike."""

import statistics
import time
from collections.abc import Callable

WARM_UP_RUNS = 2
FEWEST_RUNS = 3
PATIENCE_SECONDS = 2.0
QUIET_WINDOW_SECONDS = 0.02
QUIET_LIMIT_SECONDS = 5.0


def median_milliseconds(sample: Callable[[], float], runs: int) -> float:
    """The median of `runs` warm samples, or of fewer once they add up to PATIENCE_SECONDS."""
    wait_until_quiet()
    for _ in range(WARM_UP_RUNS):
        sample()
    samples: list[float] = []
    while len(samples) < runs and (len(samples) < FEWEST_RUNS or sum(samples) < PATIENCE_SECONDS * 1000):
        samples.append(sample())
    return statistics.median(samples)


def elapsed_milliseconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    results = run()
    elapsed = time.perf_counter() - start
    # Freed only now: tensord's `compute` does not include freeing its results either.
    del results
    return elapsed * 1000


def wait_until_quiet() -> None:
    """Thread pools spin for a while after a job. That helps their own next run and slows all others."""
    deadline = time.monotonic() + QUIET_LIMIT_SECONDS
    while time.monotonic() < deadline:
        used = time.process_time()
        time.sleep(QUIET_WINDOW_SECONDS)
        if time.process_time() - used < QUIET_WINDOW_SECONDS / 20:
            return
    raise SystemExit("bench: a peer's threads never stop spinning; unset OMP_WAIT_POLICY and KMP_BLOCKTIME")
