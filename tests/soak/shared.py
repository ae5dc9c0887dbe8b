"""Calls through shared memory, in regions that come and go."""

import os
import time

import numpy as np
from cases import Random
from daemon import Reply
from regions import registered

from soak.client import Client, OverloadedError, assert_error
from soak.limits import PATIENCE_SECONDS

TRANSPOSE = "/v2/models/transpose/infer"


def patiently(client: Client, path: str, body: bytes) -> Reply:
    """A refused unregistration would leave its region mapped, so it is tried again."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            with client.another() as own:
                return own.request(path, body)
        except OverloadedError:
            time.sleep(0.05)
    raise OverloadedError


def shared_region(client: Client, random: Random) -> str:
    x = random.integers(0, 256, (1024, int(random.integers(1, 2048))), np.uint8)
    with registered(lambda path, body: patiently(client, path, body), 2 * x.nbytes) as region:
        region.memory[: x.nbytes] = x.tobytes()
        patiently(client, TRANSPOSE, region.request("UINT8", x.shape)).checked()
        assert region.memory[x.nbytes :] == x.T.tobytes(), "the region holds a wrong result"
    return "200"


def shrunk_region(client: Client, random: Random) -> str:
    with registered(lambda path, body: patiently(client, path, body), 2**22) as region:
        os.ftruncate(region.descriptor, int(random.integers(0, 2**21)))
        reply = patiently(client, TRANSPOSE, region.request("UINT8", (1024, 2048)))
    return assert_error(reply, 400, "invalid_argument")


KINDS = [shared_region, shrunk_region]
