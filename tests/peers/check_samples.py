"""Files from other projects, in the folder TENSOR_SAMPLES, against that folder's expected.json."""

import hashlib
import json
import os
from functools import partial
from pathlib import Path

import numpy as np
from cases import SkipError, assert_refused, assert_same

SUFFIXES = (".npy", ".npz")


def summary(array):
    digest = hashlib.sha256(array.tobytes()).hexdigest()
    return {"dtype": array.dtype.name, "shape": list(array.shape), "sha256": digest}


def dense(daemon, path, expected):
    arrays = daemon.post("identity", path.read_bytes(), {"format": "npz"}).arrays()
    found = {name: summary(array) for name, array in arrays.items()}
    assert found == expected["tensors"], f"{found} is not {expected['tensors']}"
    if path.suffix == ".npy":
        indices = daemon.post("argwhere", path.read_bytes()).array()
        assert_same(indices, np.argwhere(arrays["x"]).astype(np.int32))


def refused(daemon, path, _expected):
    assert_refused(daemon.post("identity", path.read_bytes()), [400, 415])


KINDS = {"dense": dense, "refused": refused}


def checks(daemon):
    index = Path(os.environ.get("TENSOR_SAMPLES", "")) / "expected.json"
    if not index.exists():
        raise SkipError(f"there is no {index}")
    for name, expected in json.loads(index.read_text()).items():
        if name.endswith(SUFFIXES) and expected["kind"] in KINDS:
            yield name, partial(KINDS[expected["kind"]], daemon, index.parent / name, expected)
