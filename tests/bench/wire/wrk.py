"""One round of load from wrk."""

import json
import resource
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench.wire.cases import WireCase
from bench.wire.servers import Server

SCRIPT = Path(__file__).with_name("request.lua")
TIMEOUT_SECONDS = 5
# For the server to finish the requests that wrk abandons when its time is up.
SETTLE_SECONDS = 0.15


@dataclass(frozen=True)
class Round:
    requests_a_second: float
    p50_milliseconds: float
    p99_milliseconds: float
    # For each request.
    server_cpu_milliseconds: float
    wrk_cpu_milliseconds: float


def load(server: Server, case: WireCase, seconds: int) -> Round:
    before = server.cpu_seconds(), children_cpu_seconds()
    summary = json.loads(run_wrk(server, case, seconds).splitlines()[-1])
    used = server.cpu_seconds() - before[0], children_cpu_seconds() - before[1]
    if any(summary["errors"].values()) or not summary["requests"]:
        raise SystemExit(
            f"bench: {case.summary}: {server.name} gave {summary['requests']} replies, "
            f"with the errors {summary['errors']}\n{server.log()}"
        )
    time.sleep(SETTLE_SECONDS)
    elapsed = summary["microseconds"] / 1e6
    # A connection ends with a request half done, on average. To drop it would wrong the slower side.
    requests = summary["requests"] + case.connections / 2
    costs = (1000 * cpu_seconds / requests for cpu_seconds in used)
    return Round(requests / elapsed, summary["p50"] / 1000, summary["p99"] / 1000, *costs)


def run_wrk(server: Server, case: WireCase, seconds: int) -> str:
    if not shutil.which("wrk"):
        raise SystemExit("bench: the wire cases need wrk on PATH; run config/install-packages.sh bench")
    with tempfile.NamedTemporaryFile(prefix="tensord-body-") as body:
        Path(body.name).write_bytes(case.body)
        command = [
            *("wrk", "--threads", "1", "--connections", str(case.connections), "--script", str(SCRIPT)),
            *("--duration", f"{seconds}s", "--timeout", f"{TIMEOUT_SECONDS}s"),
            *(server.url(case), "--", body.name, case.content_type),
        ]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
