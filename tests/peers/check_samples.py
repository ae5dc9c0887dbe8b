"""Files from other projects, in the folder TENSOR_SAMPLES, against that folder's expected.json."""

import gzip
import hashlib
import json
import os
import re
from functools import partial
from pathlib import Path

import numpy as np
from cases import SkipError, assert_same

# A pattern for the peer's reason, and what tensord must then answer. A line number must agree too.
REASONS = {
    r"complex dtype": (415, r"complex"),
    r"string dtype": (415, r"string arrays"),
    r"structured dtype": (415, r"structured"),
    r"F8_E4M3 dtype": (415, r"F8_E\dM\d"),
    r"Object arrays": (415, r"pickled object"),
    r"BSR data must be 3-dim": (400, r"data must have rank 3, but its shape is \[5,2\]"),
    r"Missing banner": (400, r"expected a banner"),
    r"header element: ___": (400, r"___"),
    r"Invalid floating-point value": (400, r"is not a number|too few columns"),
    r"Invalid integer value": (400, r"not an integer"),
    r"Integer out of range": (400, r"does not fit in int64"),
    r"can't be negative": (400, r"size line .* `-\d"),
    r"Row index out of bounds": (400, r"the row is \d+, but"),
    r"Too many lines": (400, r"too many"),
    r"Premature EOF": (400, r"ends before its size line"),
    r"Truncated file": (400, r"ends after \d+ of"),
    r"Vector Matrix Market": (415, r"vector"),
}


def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()


def results(daemon, body):
    return daemon.post("identity", body, {"format": "safetensors"}).arrays()


def dense(daemon, path, body, expected):
    arrays = results(daemon, body)
    found = {
        name: {"dtype": array.dtype.name, "shape": list(array.shape), "sha256": digest(array)}
        for name, array in arrays.items()
    }
    assert found == expected["tensors"], f"{found} is not {expected['tensors']}"
    if path.suffix == ".npy":
        assert_same(daemon.post("argwhere", body).array(), np.argwhere(arrays["x"]).astype(np.int32))


def sparse(daemon, _path, body, expected):
    arrays = results(daemon, body)
    assert arrays.keys() == {"indices", "values", "shape"}, list(arrays)
    total = np.zeros(arrays["shape"], arrays["values"].dtype)
    np.add.at(total, tuple(arrays["indices"].T), arrays["values"])
    found = {
        "kind": "sparse",
        "dtype": total.dtype.name,
        "shape": list(total.shape),
        "dense_sha256": digest(total),
    }
    assert found == expected, f"{found} is not {expected}"


def refused(daemon, _path, body, expected):
    reply = daemon.post("identity", body, {"format": "safetensors"})
    ((status, pattern),) = (answer for why, answer in REASONS.items() if re.search(why, expected["why"]))
    seen = f"{reply.status} {reply.body[:400]!r} for {expected['why']}"
    assert reply.status == status, seen
    message = json.loads(reply.body)["error"]
    assert re.search(pattern, message), seen
    if line := re.search(r"Line (\d+)", expected["why"]):
        assert re.search(rf"line {line[1]}\b", message), seen


KINDS = {"dense": dense, "sparse": sparse, "refused": refused}


def checks(daemon):
    index = Path(os.environ.get("TENSOR_SAMPLES", "")) / "expected.json"
    if not index.exists():
        raise SkipError(f"there is no {index}")
    for name, expected in json.loads(index.read_text()).items():
        path = index.parent / name
        check = partial(KINDS[expected["kind"]], daemon, path)
        yield name, partial(check, path.read_bytes(), expected)
        yield f"{name}.gz", partial(check, gzip.compress(path.read_bytes(), 1), expected)
