"""System shared memory, through the unmodified tritonclient.http."""

import os
from contextlib import contextmanager
from functools import partial
from multiprocessing.shared_memory import SharedMemory

import numpy as np
import tritonclient.http as triton
from cases import NUMPY_DTYPES, assert_same, random_array
from check_triton import refused
from daemon import Daemon
from tritonclient.utils import np_to_triton_dtype, serialize_byte_tensor

PREFIX = f"/tensord-peers-{os.getpid()}-"


@contextmanager
def region(client, name, size):
    memory = SharedMemory(PREFIX[1:] + name, create=True, size=size)
    try:
        client.register_system_shared_memory(name, PREFIX + name, size)
        yield memory.buf
    finally:
        client.unregister_system_shared_memory(name)
        memory.close()
        memory.unlink()


def transposed(client, x, sent, offset):
    """The bytes that reach an output's region, and the same output in a reply."""
    size = len(sent)
    with region(client, "in", size + offset) as source, region(client, "out", size + offset) as target:
        source[offset:] = sent
        tensor = triton.InferInput("x", list(x.shape), np_to_triton_dtype(x.dtype))
        tensor.set_shared_memory("in", size, offset)
        output = triton.InferRequestedOutput("y")
        output.set_shared_memory("out", size, offset)
        assert client.infer("transpose", [tensor], outputs=[output]).get_output("y")["shape"] == [*x.T.shape]
        return bytes(target[offset:]), client.infer("transpose", [tensor]).as_numpy("y")


def numbers(client, dtype, shape, offset):
    x = random_array(np.random.default_rng(offset), dtype, shape)
    written, y = transposed(client, x, x.tobytes(), offset)
    assert written == x.T.tobytes()
    assert_same(y, x.T)


def strings(client):
    x = np.array([[b"a", b""], [b"\xff\0b", b"long" * 9000]], object)
    written, y = transposed(client, x, serialize_byte_tensor(x).item(), 0)
    assert written == serialize_byte_tensor(x.T).item() and y.tolist() == x.T.tolist()


def status(client):
    assert "system_shared_memory" in client.get_server_metadata()["extensions"]
    with region(client, "a b", 64):
        listed = [{"name": "a b", "key": PREFIX + "a b", "offset": 0, "byte_size": 64}]
        assert client.get_system_shared_memory_status() == listed
        assert client.get_system_shared_memory_status("a b") == listed
        refused(partial(client.register_system_shared_memory, "a b", PREFIX + "a b", 64), 400, "already")
        client.unregister_system_shared_memory()
        assert client.get_system_shared_memory_status() == []
    refused(partial(client.register_system_shared_memory, "c", "/other", 64), 400, PREFIX)


def checks(daemon):
    with (
        Daemon(daemon.command[0], *daemon.command[5:], "--shared-memory", PREFIX) as own,
        triton.InferenceServerClient(f"{own.host}:{own.port}") as client,
    ):
        yield "status", partial(status, client)
        yield "strings", partial(strings, client)
        for dtype in NUMPY_DTYPES:
            for shape in ((3, 5), (700, 801)):
                for offset in (0, 3, 4096):
                    yield f"{dtype} {shape} at {offset}", partial(numbers, client, dtype, shape, offset)
