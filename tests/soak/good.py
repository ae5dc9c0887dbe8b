"""Requests that must get NumPy's result."""

from contextlib import ExitStack, suppress

import check_dense_ops as dense
import check_sparse_ops as sparse
from cases import NUMPY_DTYPES, Random

from soak import jobs
from soak.client import Client, OverloadedError
from soak.limits import MAX_QUEUE

DENSE = [dense.dilate, dense.reorg, dense.argwhere, dense.identity]
SPARSE = [sparse.sparse_reshape, sparse.sparse_sort, sparse.sparse_validate, sparse.sparse_append]
# Made ahead, since a connection that idles for a second may be evicted.
MID_SIZED_JOBS = [jobs.many_blocks(size) for size in (20_000, 70_000, 120_000)]


def any_op(
    client: Client, random: Random, body_format: str, shape: tuple[int, ...] | None, entries: int | None
) -> str:
    check = random.choice(DENSE + SPARSE)
    check(client, random, str(random.choice(NUMPY_DTYPES)), body_format, shape if check in DENSE else entries)
    return "200"


def small_json(client: Client, random: Random) -> str:
    return any_op(client, random, "json", None, None)


def large_json(client: Client, random: Random) -> str:
    return any_op(client, random, "json", (1, 4, 60, 80), 10_000)


def large_binary(client: Client, random: Random) -> str:
    return any_op(client, random, "npz", (1, 8, 204, 330), 100_000)


def chunked(client: Client, random: Random) -> str:
    client.chunked = True
    return any_op(client, random, "npz", (1, 4, 100, 200), 20_000)


def keep_alive(client: Client, random: Random) -> str:
    # Made first, since a connection that idles for a second may be evicted.
    for job in [jobs.echo(random, int(size)) for size in random.integers(1, 200_000, 8)]:
        client.send(job.request())
        job.check(client.reply())
    return "200"


def mid_sized_blocks(client: Client, random: Random) -> str:
    """Blocks too small for pages of their own, which an allocator tends to keep for each thread."""
    job = random.choice(MID_SIZED_JOBS)
    client.send(job.request())
    return job.check(client.reply())


def burst(client: Client, _: Random) -> str:
    """More jobs at once than the queue holds."""
    job = jobs.duplicate_search(40_000)
    request = job.request()
    served = 0
    with ExitStack() as stack:
        crowd = [client, *(stack.enter_context(client.another()) for _ in range(4 * MAX_QUEUE))]
        for part in (request[:-1], request[-1:]):
            for member in crowd:
                member.send(part)
        for member in crowd:
            with suppress(OverloadedError):
                job.check(member.reply())
                served += 1
    if not served:
        raise OverloadedError
    return "200" if served == len(crowd) else "200+503"


KINDS = [small_json, large_binary, mid_sized_blocks, large_json, keep_alive, small_json, chunked, burst]
