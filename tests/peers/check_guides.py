"""Each page of docs/guides/, run as it stands: its Python must give what its curl calls give.

A page runs once with its own stand-ins, and once with files of a real model's sizes put in their place.
"""

import contextlib
import json
import os
import re
import socket
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import images
import numpy as np
import scipy.sparse
from check_recipes import yolo_head
from daemon import SHIPPED_PIPELINES, array_of_json
from numpy.testing import assert_allclose, assert_array_equal

GUIDES = Path(__file__).parents[2] / "docs" / "guides"


def normal(random, *shape):
    return random.normal(0, 1, shape).astype(np.float32)


def save_photo():
    """It is stored on its side, as a phone stores a portrait."""
    Path("photo.jpg").write_bytes(images.encode(images.photo(750, 1001), "JPEG", 6))


def classifying_files(random):
    save_photo()
    np.save("logits.npy", 3 * normal(random, 1, 1000))
    Path("labels.json").write_text(json.dumps([f"clé {number}" for number in range(1000)]))


def classifying(python, printed):
    assert_allclose(np.load("x.npy"), python["x"].numpy(), 0, 1e-6, strict=True)
    assert_allclose(printed["probabilities"], python["probabilities"], 1e-5)
    assert_array_equal(printed["classes"], python["classes"])
    assert printed["labels"].tolist() == python["labels"].tolist()


def detecting_files(random):
    save_photo()
    np.save("head.npy", yolo_head(random, 80, 8400, 200))


def detecting(python, printed):
    assert_allclose(np.load("x.npy"), python["x"], 0, 1.001 / 255, strict=True)
    assert len(python["boxes"]) > 1
    assert_allclose(printed["boxes"], python["boxes"], 0, 1e-3)
    assert_array_equal(printed["scores"], python["scores"])
    assert_array_equal(printed["classes"], python["classes"])


def segmenting_files(random):
    save_photo()
    np.save("planes.npy", normal(random, 1, 21, 128, 128))
    Path("palette.json").write_text(json.dumps(random.integers(0, 256, (21, 3)).tolist()))


def segmenting(python, printed):
    assert_allclose(np.load("x.npy"), python["x"].numpy(), 0, 1e-6, strict=True)
    mask, large = np.load("mask.npy"), python["large"][0].numpy()
    # The two may choose differently only where rounding decides.
    assert_allclose(np.take_along_axis(large, mask[None], 0)[0], large.max(0), 0, 1e-4)
    same = mask == python["mask"]
    assert same.mean() > 0.999
    assert_allclose(printed["areas"], python["areas"], 0, np.count_nonzero(~same))
    assert_array_equal(images.pillow_pixels(Path("mask.png").read_bytes())[same], python["picture"][same])


def embeddings_files(random):
    mask = np.arange(20) < random.integers(1, 21, (8, 1))
    np.savez("encoded.npz", tokens=normal(random, 8, 20, 384), mask=mask.astype(np.int64))
    table = normal(random, 5000, 384)
    np.save("table.npy", table / np.linalg.norm(table, axis=1, keepdims=True))


def embeddings(python, printed):
    assert_allclose(np.load("queries.npy"), python["queries"].numpy(), 0, 1e-6, strict=True)
    for found in (printed, tensors_of(Path("found.json").read_text())):
        assert_allclose(found["scores"], python["scores"], 0, 1e-6)
        assert_array_equal(found["indices"], python["indices"])


def sparse_features_files(random):
    places = random.integers(0, 200, 3000), random.zipf(1.3, 3000) % 5000
    weights = random.integers(1, 6, 3000).astype(np.float32)
    scipy.sparse.save_npz("events.npz", scipy.sparse.coo_array((weights, places), (256, 5000)))
    np.save("items.npy", normal(random, 5000, 16))


def sparse_features(python, printed):
    saved = scipy.sparse.load_npz("features.npz")
    for result, field in {"indptr": "indptr", "columns": "indices", "values": "data"}.items():
        assert_array_equal(printed[result], getattr(python["features"], field))
        assert_array_equal(getattr(saved, field), getattr(python["features"], field))
    assert_allclose(printed["y"], python["pooled"], 0, 1e-4, strict=True)


def graphs_files(random):
    np.save("edges.npy", random.integers(0, 500, (2, 2000)))
    np.save("nodes.npy", normal(random, 500, 16))
    return {"nodes=4": "nodes=500"}


def graphs(python, printed):
    saved = scipy.sparse.load_npz("adjacency.npz")
    assert_allclose(saved.toarray(), python["adjacency"].toarray(), 1e-6, strict=True)
    assert_allclose(printed["y"], python["mixed"], 0, 1e-5, strict=True)


# By page: what makes a reader's own files and says what they would edit, and what compares the results.
PAGES = {
    "classifying": (classifying_files, classifying),
    "detecting": (detecting_files, detecting),
    "segmenting": (segmenting_files, segmenting),
    "embeddings": (embeddings_files, embeddings),
    "sparse-features": (sparse_features_files, sparse_features),
    "graphs": (graphs_files, graphs),
}


def code(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


def tensors_of(replies):
    """The results in lines of JSON. Of several with one name, the first counts."""
    lines = reversed(replies.splitlines())
    return {name: array_of_json(tensor) for line in lines for name, tensor in json.loads(line).items()}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def run_shell(script, edits):
    script = re.sub("|".join(map(re.escape, edits)), lambda found: edits[found[0]], script)
    done = subprocess.run(
        ["bash", "-e", "-c", f"trap 'jobs -pr | xargs -r kill' EXIT\n{script}"],
        env=os.environ | {"no_proxy": "*"},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def follow(daemon, page, own_files):
    make_files, compare = PAGES[page.stem]
    program = Path(daemon.command[0]).resolve()
    edits = {"localhost:8000": f"{daemon.host}:{daemon.port}", "8443": str(free_port())}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("config").symlink_to(SHIPPED_PIPELINES.parent)
        Path("build").mkdir()
        Path("build/tensord").symlink_to(program)
        if own_files:
            edits |= make_files(np.random.default_rng(0)) or {}
        own = {path: path.read_bytes() for path in Path().glob("*.*")}
        printed = tensors_of(run_shell(code(page, "sh"), edits))
        assert all(path.read_bytes() == content for path, content in own.items()), "a file was overwritten"
        python = {}
        exec(code(page, "python"), python)
        compare(python, printed)


def checks(daemon):
    for page in sorted(GUIDES.glob("*.md")):
        yield f"{page.name} with its stand-ins", partial(follow, daemon, page, own_files=False)
        yield f"{page.name} with a reader's files", partial(follow, daemon, page, own_files=True)
