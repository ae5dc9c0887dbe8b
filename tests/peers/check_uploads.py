"""Forms and compressed bodies as Python's libraries write them, and real files that are not read."""

import bz2
import gzip
import io
import lzma
import pickle
import zlib
from functools import partial

import numpy as np
import scipy.io
import torch
import urllib3
from cases import assert_refused, assert_results, random_array, random_shape, seeded
from daemon import npy_bytes, npz_bytes
from PIL import Image

PACKERS = {
    "gzip": ("gzip", gzip.compress),
    "zlib": ("deflate", zlib.compress),
    "bare": ("deflate", partial(zlib.compress, wbits=-15)),
    "file": ("identity", gzip.compress),
}


def compressed(daemon, random, packer):
    encoding, pack = PACKERS[packer]
    x = random_array(random, "float32", random_shape(random))
    reply = daemon.post("identity", pack(npy_bytes(x)), headers={"Content-Encoding": encoding})
    assert_results(reply, {"x": x})


def form(daemon, random):
    a, b, c = (random_array(random, "float64", random_shape(random)) for _ in range(3))
    fields = {
        'é"': ("é.npy.gz", gzip.compress(npy_bytes(a))),
        "file": ("bc.npz", npz_bytes({"b": b, "c": c})),
        "d": "2,2",
    }
    body, content_type = urllib3.encode_multipart_formdata(fields)
    reply = daemon.post("identity", body, headers={"Content-Type": content_type})
    assert_results(reply, {'é"': a, "b": b, "c": c, "d": np.array([2, 2])})


def foreign(daemon, name, write):
    file = io.BytesIO()
    write(file)
    assert_refused(daemon.post("identity", file.getvalue()), [415], name)


def foreign_writers():
    x = np.eye(3, dtype=np.uint8)
    for name in ("GIF", "TIFF", "BMP", "PDF"):
        yield name, partial(Image.fromarray(x).save, format=name)
    for protocol in range(2, 6):
        yield "pickle", partial(pickle.dump, x, protocol=protocol)
    for zipped in (True, False):
        yield "PyTorch", partial(torch.save, torch.eye(3), _use_new_zipfile_serialization=zipped)
    yield "MATLAB", partial(scipy.io.savemat, mdict={"x": x})
    yield "bzip2", lambda file: file.write(bz2.compress(npy_bytes(x)))
    yield "xz", lambda file: file.write(lzma.compress(npy_bytes(x)))


def checks(daemon):
    for packer in PACKERS:
        yield from seeded(compressed, daemon, 10, packer=packer)
    yield from seeded(form, daemon, 20)
    for number, (name, write) in enumerate(foreign_writers()):
        yield f"foreign {number} {name}", partial(foreign, daemon, name, write)
