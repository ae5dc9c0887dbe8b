"""Posting ONNX graphs, serving them from a folder, and comparing what they give."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy
from cases import DTYPES, assert_same
from daemon import Arrays, Daemon, Reply

BOUNDARY = "a-boundary-that-no-tensor-holds"
# Those of ONNX's test runner.
RELATIVE, RELATIVE_BFLOAT16, ABSOLUTE = 1e-3, 2**-6, 1e-7


def supported_ops(daemon: Daemon) -> dict[str, int]:
    """The daemon's own table: each op, with the first opset in which it runs."""
    listing = subprocess.run([daemon.command[0], "--onnx-ops"], check=True, capture_output=True, text=True)
    return {op: int(since) for op, since in map(str.split, listing.stdout.splitlines())}


def has_dtype(element_type: int) -> bool:
    if element_type in (onnx.TensorProto.UNDEFINED, onnx.TensorProto.STRING):
        return True
    return onnx.helper.tensor_dtype_to_np_dtype(element_type).name in DTYPES


def form_parts(arrays: Arrays) -> Iterator[tuple[str, bytes]]:
    for name, array in arrays.items():
        if array.dtype == object:
            yield name, json.dumps({"dtype": "string", "shape": array.shape, "data": array.tolist()}).encode()
        else:
            yield name, safetensors.numpy.save({"tensor": np.array(array, order="C")})


def post_form(daemon: Daemon, path: str, parts: list[tuple[str, bytes]]) -> Reply:
    opening = '--{}\r\nContent-Disposition: form-data; name="{}"; filename="part"\r\n\r\n'
    body = b"".join(opening.format(BOUNDARY, name).encode() + content + b"\r\n" for name, content in parts)
    headers = {
        "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
        "Accept": "application/x-safetensors, application/json;q=0.5",
    }
    if not parts:
        return daemon.request(path, b"{}", {"Accept": headers["Accept"]})
    return daemon.request(path, body + f"--{BOUNDARY}--\r\n".encode(), headers)


def post_graph(daemon: Daemon, model: bytes, arrays: Arrays) -> Reply:
    return post_form(daemon, "/v1/pipeline", [("pipeline", model), *form_parts(arrays)])


def call_graph(daemon: Daemon, name: str, arrays: Arrays) -> Reply:
    return post_form(daemon, f"/v1/ops/{name}", list(form_parts(arrays)))


def fail_unserved(log: str, *_: object) -> Reply:
    raise AssertionError(log)


@contextmanager
def serving(like: Daemon, models: Mapping[str, bytes]) -> Iterator[Callable[[str, Arrays], Reply]]:
    """Calls the models by name in a second daemon, of the same simd mode, whose folder holds them."""
    with tempfile.TemporaryDirectory(prefix="tensord-graphs-") as folder, ExitStack() as stack:
        for name, model in models.items():
            (Path(folder) / f"{name}.onnx").write_bytes(model)
        simd = like.command[like.command.index("--simd") + 1]
        try:
            daemon = stack.enter_context(Daemon(like.command[0], "--simd", simd, "--pipelines", folder))
            call = partial(call_graph, daemon)
        except RuntimeError as error:
            call = partial(fail_unserved, str(error)[:2000])
        yield call


def assert_close(
    actual: np.ndarray, expected: np.ndarray, name: str, relative: float, absolute: float
) -> None:
    if expected.dtype != object and "float" not in expected.dtype.name:
        assert_same(actual, expected, name)
        return
    got, wanted = (f"{array.dtype} {array.shape}" for array in (actual, expected))
    assert got == wanted, f"{name} is {got}, not {wanted}"
    if expected.dtype == object:
        assert actual.tolist() == expected.tolist(), f"{name} is {actual}, not {expected}"
        return
    relative = RELATIVE_BFLOAT16 if expected.dtype.name == "bfloat16" else relative
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), relative, absolute, err_msg=name)


def assert_outputs(
    reply: Reply, expected: Arrays, relative: float = RELATIVE, absolute: float = ABSOLUTE
) -> None:
    actual = reply.arrays()
    assert list(actual) == list(expected), f"the results are {list(actual)}, not {list(expected)}"
    for name, array in expected.items():
        assert_close(actual[name], array, name, relative, absolute)
