"""What happens to the clients of a cluster. Each scenario yields whether a check passed, and what it saw."""

import http.client
import signal
import socket
import time
from collections.abc import Callable
from contextlib import closing

from daemon import Daemon
from soak.client import request_head
from soak.report import Checks
from soak.usage import metrics_of

from deploy.cluster import PATIENCE_SECONDS, REPLICA_COUNT, Cluster, is_listening, wait_until
from deploy.traffic import (
    CLOSED,
    CUT_SHORT,
    OK,
    SIZES,
    UNAVAILABLE,
    Caller,
    Dilation,
    Load,
    failures_in,
    tally_text,
)

# A 64 MB reply, which is more than the sockets on its way can hold.
LONG_REPLY = Dilation.of(1000, 64_000)
# For `full_replicas`: one upload of HELD bytes leaves no room for the body of NEEDS_MEMORY.
SMALL_BUDGET = "1M"
HELD = 950_000
NEEDS_MEMORY = Dilation.of(120_000)


def served(replica: Daemon, status: int = 200) -> int:
    return int(metrics_of(replica).get(f'requests_total{{op="dilate",status="{status}"}}', 0))


def one_on_each(cluster: Cluster, begin: Callable[[Caller], object]) -> dict[str, Caller]:
    """Begins a request on each replica, and gives the callers by its address."""
    callers = {}
    for _ in cluster.replicas:
        before = cluster.requests_in_flight()
        caller = Caller(cluster.host, cluster.port)
        begin(caller)
        wait_until("HAProxy has passed a request on", lambda old=before: cluster.requests_in_flight() != old)
        (host,) = (host for host, count in cluster.requests_in_flight().items() if count > before[host])
        callers[host] = caller
    assert len(callers) == REPLICA_COUNT, f"{REPLICA_COUNT} requests went to just {list(callers)}"
    return callers


def begin_upload(caller: Caller) -> None:
    caller.begin(Dilation.of(SIZES["large"]), held_back=SIZES["large"] // 2)


def begin_download(caller: Caller) -> None:
    caller.begin(LONG_REPLY)
    caller.await_head()


def finish(caller: Caller) -> str:
    with closing(caller):
        return caller.finish()


def close_port(replica: Daemon) -> None:
    replica.process.terminate()
    wait_until("the replica has closed its port", lambda: not is_listening(replica.host, replica.port))


def await_quiet(cluster: Cluster) -> None:
    cluster.await_replicas()
    wait_until("no request is in flight", lambda: not any(cluster.requests_in_flight().values()))


def least_connections(cluster: Cluster) -> Checks:
    idle, *busy = cluster.replicas
    uploads = one_on_each(cluster, begin_upload)
    finish(uploads.pop(idle.host))
    wait_until("one replica is idle", lambda: not cluster.requests_in_flight()[idle.host])
    with closing(Caller(cluster.host, cluster.port)) as caller:
        outcomes = {caller.call(Dilation.of(SIZES["tiny"])) for _ in range(12)}
    counts = [served(replica) for replica in busy]
    yield outcomes == {OK} and not any(counts), f"of 12 requests, the two busy replicas got {counts}"
    for caller in uploads.values():
        finish(caller)


def web_pages(cluster: Cluster) -> Checks:
    for origin, expected in ((f"http://{cluster.host}:{cluster.port}", 200), ("http://other.example", 403)):
        with closing(http.client.HTTPConnection(cluster.host, cluster.port, PATIENCE_SECONDS)) as connection:
            connection.request("POST", "/v1/ops/identity", "1", {"Origin": origin})
            status = connection.getresponse().status
        yield status == expected, f"a page of {origin} got {status}"


def rolling_restart(cluster: Cluster) -> Checks:
    await_quiet(cluster)
    with Load(cluster.host, cluster.port) as load:
        for replica in list(cluster.replicas):
            before = served(replica)
            load.await_replies()
            count = served(replica) - before
            replica.process.terminate()
            status = cluster.remove_replica(replica)
            yield count > 0 and status == 0, f"{replica.host} served {count}, and exited with {status}"
            cluster.add_replica()
            cluster.await_replicas()
        load.await_replies()
    counts = [served(replica) for replica in cluster.replicas]
    yield all(counts), f"their successors served {counts}"
    yield not failures_in(load.tally()), f"no request failed: {tally_text(load.tally())}"
    yield cluster.retries() == 0, f"drain_delay alone was enough: {cluster.retries()} retries"


def slow_transfers(cluster: Cluster) -> Checks:
    await_quiet(cluster)
    transfers = [one_on_each(cluster, begin_upload), one_on_each(cluster, begin_download)]
    replica = cluster.replicas[0]
    close_port(replica)
    # Long enough for a daemon that did not wait to be gone.
    time.sleep(1.5)
    outcomes = {finish(caller) for callers in transfers for caller in callers.values()}
    status = cluster.remove_replica(replica)
    yield outcomes == {OK} and status == 0, f"begun before the port closed: {outcomes}; exit status {status}"
    cluster.add_replica()


def kill_under_load(cluster: Cluster) -> Checks:
    await_quiet(cluster)
    victim = cluster.replicas[0]
    with Load(cluster.host, cluster.port) as load:
        load.await_replies()
        wait_until("the replica has a request", lambda: cluster.requests_in_flight()[victim.host])
        victim.process.kill()
        # Its address stays published meanwhile, so only the health check can take it out.
        wait_until("HAProxy has noticed", lambda: victim.host not in cluster.requests_in_flight())
        load.await_replies()
        until_noticed, counts = load.tally(), [served(replica) for replica in cluster.replicas[1:]]
        load.await_replies()
    excused = {("small", CUT_SHORT), ("large", CUT_SHORT), ("large", UNAVAILABLE), ("large", CLOSED)}
    failures = failures_in(until_noticed)
    is_contained = set(failures) <= excused and failures.total() <= load.client_count
    yield is_contained, f"only requests in flight failed: {tally_text(until_noticed)}"
    later = load.tally() - until_noticed
    gains = [served(replica) - count for replica, count in zip(cluster.replicas[1:], counts, strict=True)]
    yield all(gains) and not failures_in(later), f"the others then served {gains}: {tally_text(later)}"
    cluster.remove_replica(victim)
    cluster.add_replica()


def kill_at_each_stage(cluster: Cluster) -> Checks:
    await_quiet(cluster)
    stages = [
        ("half of an upload sent", one_on_each(cluster, begin_upload), {UNAVAILABLE, CLOSED}),
        ("the reply begun", one_on_each(cluster, begin_download), {CUT_SHORT}),
    ]
    # Stopped, the replicas keep these requests unanswered for as long as it takes.
    for replica in cluster.replicas:
        replica.process.send_signal(signal.SIGSTOP)
    for size, expected in ((120_000, OK), (140_000, UNAVAILABLE)):
        callers = one_on_each(cluster, lambda caller, size=size: caller.begin(Dilation.of(size)))
        stages.append((f"{size} bytes sent, no reply yet", callers, {expected}))
    victim, *others = cluster.replicas
    victim.process.kill()
    for replica in others:
        replica.process.send_signal(signal.SIGCONT)
    for stage, callers, expected in stages:
        outcome = finish(callers.pop(victim.host))
        elsewhere = [finish(caller) for caller in callers.values()]
        yield outcome in expected and elsewhere == [OK, OK], f"{stage}: {outcome}; on the others {elsewhere}"
    cluster.remove_replica(victim)


def abandoned_job(cluster: Cluster) -> Checks:
    def total(metric: str) -> float:
        return sum(metrics_of(replica)[metric] for replica in cluster.replicas)

    await_quiet(cluster)
    # Printing these 20 million floats takes about a second.
    body, target = b"[1.5,2.5]", "dilate?strides=20000000&dilation_value=0.123456789012"
    with socket.create_connection((cluster.host, cluster.port)) as client:
        client.sendall(request_head(target, len(body)) + body)
        wait_until("the job runs", lambda: total("jobs_running"))
    wait_until("the job has ended", lambda: not total("jobs_running"))
    cancelled = total('refusals_total{reason="disconnect"}')
    yield cancelled == 1, f"jobs cancelled by a client that left: {cancelled:.0f}"


def fill(replica: Daemon) -> Caller:
    holder = Caller(replica.host, replica.port)
    holder.begin(Dilation.of(HELD, 1), held_back=1)
    wait_until("the upload has arrived", lambda: metrics_of(replica)["memory_used_bytes"] >= HELD - 1)
    return holder


def full_replicas(cluster: Cluster) -> Checks:
    first, *others = cluster.replicas
    with closing(Caller(cluster.host, cluster.port)) as caller:
        holders = [fill(first)]
        outcomes = [caller.call(NEEDS_MEMORY) for _ in range(12)]
        refused = served(first, 503)
        yield refused > 0 and set(outcomes) == {OK}, f"one refused {refused}; the client saw {set(outcomes)}"
        holders += map(fill, others)
        outcome = caller.call(NEEDS_MEMORY)
        yield outcome == "503 overloaded", f"all refused; the client saw {outcome}"
    for holder in holders:
        holder.close()


def unguarded_restart(cluster: Cluster) -> Checks:
    with Load(cluster.host, cluster.port) as load:
        load.await_replies()
        close_port(cluster.replicas[0])
        load.await_replies()
    yield bool(failures_in(load.tally())), f"requests fail: {tally_text(load.tally())}"


def no_replica(cluster: Cluster) -> Checks:
    for replica in list(cluster.replicas):
        replica.process.kill()
        cluster.remove_replica(replica)
    cluster.await_replicas()
    with closing(Caller(cluster.host, cluster.port)) as caller:
        outcome = caller.call(Dilation.of(SIZES["tiny"]))
    yield outcome == UNAVAILABLE, f"the client saw {outcome}"
