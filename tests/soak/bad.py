"""Requests that are wrong, too large or out of time, and must get the error that says so."""

from dataclasses import replace

from cases import Random
from daemon import json_bytes

from soak import jobs
from soak.client import Client, assert_error
from soak.limits import MAX_BODY, MAX_MEMORY, MEBIBYTE

MALFORMED = [b"[[1,2],[3,4]]]", b'{"x":[1,,2]}', b'{"x" [1]}', b"[1 2]", b'{"dtype":"uint8","data":[300]}']
WRONG_ARGUMENTS = [
    ("dilate?strides=2,2,2", b"[[1,2],[3,4]]"),
    ("dilate", b"[1,2]"),
    ("reorg?stride=3", b"[[[[1,2],[3,4]]]]"),
    ("argwhere?colour=red", b"[1]"),
    ("dilate?strides=2&dilation_value=300", b'{"dtype":"uint8","data":[1,2]}'),
    ("sparse_reshape", b'{"indices":[[0,1]],"shape":[2,3],"new_shape":[7]}'),
]
NOT_HTTP = [
    b"these words are no request\r\n\r\n",
    b"POST /v1/ops/identity HTTP/1.1\r\nHost: soak\r\nno colon\r\n\r\n",
    b"POST /v1/ops/identity HTTP/1.1\r\nHost: soak\r\nContent-Length: many\r\n\r\n",
    b"POST /v1/ops/identity HTTP/1.1\r\nHost: soak\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
]


def malformed(client: Client, random: Random) -> str:
    body = MALFORMED[random.integers(len(MALFORMED))]
    return assert_error(client.post("identity", body), 400, "malformed_body")


def cut_off(client: Client, random: Random) -> str:
    job = jobs.echo(random, 20_000)
    body = job.body if random.random() < 0.5 else json_bytes(job.expected)
    return assert_error(
        client.post("identity", body[: random.integers(16, len(body))]), 400, "malformed_body"
    )


def wrong_arguments(client: Client, random: Random) -> str:
    target, body = WRONG_ARGUMENTS[random.integers(len(WRONG_ARGUMENTS))]
    return assert_error(client.post(target, body), 400, "invalid_argument")


def unknown_op(client: Client, random: Random) -> str:
    body = bytes(int(random.integers(MEBIBYTE)))
    return assert_error(client.post(f"op_{random.integers(2**60)}", body), 404, "not_found")


def not_http(client: Client, random: Random) -> str:
    garbage = NOT_HTTP[random.integers(len(NOT_HTTP))]
    client.send(garbage)
    status = client.reply().status
    assert 400 <= status < 500, f"{garbage!r} got {status}"
    return str(status)


def enormous_result(client: Client, random: Random) -> str:
    stride = MAX_MEMORY << int(random.integers(34))
    return assert_error(client.post("dilate", b"[1,2,3]", {"strides": stride}), 413, "too_large")


def body_over_limit(client: Client, random: Random) -> str:
    """The client reads nothing until it has sent the whole body."""
    client.chunked = random.random() < 0.5
    body = bytes(MAX_BODY + int(random.integers(1, 8 * MEBIBYTE)))
    return assert_error(client.post("identity", body), 413, "too_large")


def tiny_deadline(client: Client, _: Random) -> str:
    job = jobs.duplicate_search(1_000_000)
    client.send(replace(job, target=f"{job.target}&timeout_ms=1").request())
    return assert_error(client.reply(), 504, "deadline_exceeded")


KINDS = [malformed, cut_off, wrong_arguments, unknown_op, not_http]
HUGE_KINDS = [enormous_result, body_over_limit, tiny_deadline]
