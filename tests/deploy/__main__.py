"""Usage: python -m deploy PROGRAM. Restarts, kills and fills replicas behind config/haproxy.cfg."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from soak.report import Checks, report

from deploy import scenarios
from deploy.cluster import Cluster, running_cluster

CONFIG = Path(__file__).parents[2] / "config"


def compose_flags() -> list[str]:
    """The settings that compose.yaml gives its replicas."""
    settings = re.findall(r"^ +TENSORD_(\w+): (\S+)$", (CONFIG / "compose.yaml").read_text(), re.MULTILINE)
    return [f"--{name.lower().replace('_', '-')}={value}" for name, value in settings]


def play(cluster: Cluster, *steps: Callable[[Cluster], Checks]) -> Checks:
    for step in steps:
        print(step.__name__.replace("_", " ").capitalize())
        yield from step(cluster)


def checks(program: str) -> Checks:
    shipped = (CONFIG / "haproxy.cfg").read_text()
    replica = [program, *compose_flags()]
    with running_cluster(shipped, *replica) as cluster:
        yield from play(
            cluster,
            scenarios.least_connections,
            scenarios.web_pages,
            scenarios.rolling_restart,
            scenarios.slow_transfers,
            scenarios.abandoned_job,
            scenarios.kill_under_load,
            scenarios.kill_at_each_stage,
        )
    with running_cluster(shipped, *replica, "--max-memory", scenarios.SMALL_BUDGET) as cluster:
        yield from play(cluster, scenarios.full_replicas, scenarios.no_replica)
    # The control: with no retries and no drain_delay, the same load must see failures.
    without_retries = re.sub(r"(?m)^ +retries \d+$", "    retries 0", shipped)
    with running_cluster(without_retries, *replica, "--drain-delay", "0") as cluster:
        yield from play(cluster, scenarios.unguarded_restart)


if __name__ == "__main__":
    sys.exit(report(checks(sys.argv[1])))
