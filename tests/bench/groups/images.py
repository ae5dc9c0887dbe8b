"""How the cost of images grows with their pixels and with their number."""

from collections.abc import Iterator

from peers.daemon import Daemon
from peers.growth import STEPS, batch_body, cost, photo_file

from bench import report


def measure(program: str, runs: int) -> Iterator[str]:
    yield (
        f"Images as base64 in JSON, each case on a fresh daemon. CPU time is the least of {runs} calls, "
        "and memory is what the first call adds to the peak."
    )
    rows = []
    for kind in ("JPEG", "PNG", "WEBP"):
        for op, query, *requests in STEPS:
            costs = []
            for size, count in requests:
                with Daemon(program) as daemon:
                    costs.append(cost(daemon, op, batch_body(photo_file(*size, kind), count), query, runs))
            step = "1 to 10 images" if requests[0][0] == requests[1][0] else "1 to 10 megapixels"
            times = " to ".join(report.figure(each.cpu_milliseconds) for each in costs)
            peaks = " to ".join(f"{each.peak_mebibytes:.1f}" for each in costs)
            rows.append([kind, op, step, times, peaks])
    yield report.table(["format", "op", "from and to", "CPU ms", "MiB"], rows, text_columns=3)
