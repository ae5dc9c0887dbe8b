"""Ten times the pixels, or ten times the images, cost about ten times as much, and not a hundred."""

from functools import partial

from daemon import Daemon
from growth import STEPS, batch_body, cost, photo_file

# CPU time does not depend on the machine's load, but the larger case misses the caches more often.
MOST_GROWTH = 25
# Thread stacks and the libraries' code, which the first image touches.
SPARE_MEBIBYTES = 4


def grows_in_step(daemon, kind, step):
    op, query, *requests = step
    costs = []
    for size, count in requests:
        with Daemon(daemon.command[0], *daemon.command[1:]) as fresh:
            costs.append(cost(fresh, op, batch_body(photo_file(*size, kind), count), query, runs=2))
    small, large = costs
    assert large.cpu_milliseconds < MOST_GROWTH * small.cpu_milliseconds, costs
    assert large.peak_mebibytes < 10 * small.peak_mebibytes + SPARE_MEBIBYTES, costs


def checks(daemon):
    for kind in ("JPEG", "PNG", "WEBP"):
        for step in STEPS:
            yield f"{kind} {step}", partial(grows_in_step, daemon, kind, step)
