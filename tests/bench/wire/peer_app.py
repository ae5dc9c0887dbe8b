"""The peer: the jobs on arrays as a FastAPI service, with raw bodies, no models and no thread pool.

Results are new arrays, since a reply may still be on its way when the next request is served.
servers.py tunes malloc, so that such an array takes pages that are already mapped.
"""

import io
import itertools
import math

import numpy as np
import orjson
from fastapi import FastAPI, Request, Response
from numpy.lib import format as npy

FLOAT32 = np.dtype(np.float32)
MEAN = np.array([0.485, 0.456, 0.406], FLOAT32)
STD = np.array([0.229, 0.224, 0.225], FLOAT32)
NORMALISED = (np.arange(256, dtype=FLOAT32) / 255 - MEAN[:, None]) / STD[:, None]
LONGEST_NPY_HEADER = 4096
CACHED_ELEMENTS = 2**16

app = FastAPI(openapi_url=None)


def json_response(name: str, array: np.ndarray) -> Response:
    tensor = {"dtype": array.dtype.name, "shape": array.shape, "data": array}
    body = orjson.dumps({name: tensor}, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type="application/json")


def view_of_npy(file: bytes) -> np.ndarray:
    header = io.BytesIO(file[:LONGEST_NPY_HEADER])
    npy.read_magic(header)
    shape, is_fortran, dtype = npy.read_array_header_1_0(header)
    return np.ndarray(shape, dtype, file, header.tell(), order="F" if is_fortran else "C")


def npy_response(shape: tuple[int, ...], dtype: np.dtype) -> tuple[Response, np.ndarray]:
    """A reply, and the array within its body for the caller to fill."""
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    start = header.tell()
    file = np.empty(start + math.prod(shape) * dtype.itemsize, np.uint8)
    file.data[:start] = header.getvalue()
    return Response(file.data, media_type="application/x-npy"), np.ndarray(shape, dtype, file, start)


@app.post("/v1/ops/argwhere")
async def argwhere(request: Request) -> Response:
    x = np.array(orjson.loads(await request.body()))
    return json_response("indices", np.argwhere(x).astype(np.int32, order="C"))


@app.post("/v1/ops/identity")
async def identity(request: Request) -> Response:
    tensor = orjson.loads(await request.body())
    return json_response("x", np.fromiter(tensor["data"], tensor["dtype"], len(tensor["data"])))


@app.post("/v1/ops/reorg")
async def reorg(request: Request) -> Response:
    x, s = view_of_npy(await request.body()), int(request.query_params["stride"])
    n, c, h, w = x.shape
    response, y = npy_response((n, c * s**2, h // s, w // s), x.dtype)
    moved = x.reshape(n, c // s**2, h, s, w, s).transpose(0, 3, 5, 1, 2, 4)
    # By planes, so that each is still in the cache for its later phases.
    for image, channel in np.ndindex(n, c // s**2):
        y.reshape(moved.shape)[image, :, :, channel] = moved[image, :, :, channel]
    return response


@app.post("/v1/ops/image_to_nchw")
async def image_to_nchw(request: Request) -> Response:
    image = view_of_npy(await request.body())
    height, width, channels = image.shape
    response, batch = npy_response((1, channels, height, width), FLOAT32)
    pixels, planes = image.reshape(-1, channels), batch.reshape(channels, -1)
    # A table beats the arithmetic, as long as the indices that `take` widens stay in the cache.
    for start, channel in itertools.product(range(0, len(pixels), CACHED_ELEMENTS), range(channels)):
        piece = slice(start, start + CACHED_ELEMENTS)
        NORMALISED[channel].take(pixels[piece, channel], out=planes[channel, piece], mode="wrap")
    return response
