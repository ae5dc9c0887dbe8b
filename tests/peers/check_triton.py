"""The Open Inference Protocol, through the unmodified tritonclient.http."""

from functools import partial

import numpy as np
import tritonclient.http as triton
from cases import DTYPES, NUMPY_DTYPES, assert_same, random_array
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

SHAPES = [(), (1,), (0,), (2, 0, 3), (3, 5), (2, 3, 4, 5), (300, 301)]
GRID = np.array([[1, 0, 2], [0, 3, 0]], np.float32)


def input_of(name, array, binary=True, datatype=None):
    tensor = triton.InferInput(name, list(array.shape), datatype or np_to_triton_dtype(array.dtype))
    return tensor.set_data_from_numpy(array, binary_data=binary)


def output_of(name, binary=True):
    return triton.InferRequestedOutput(name, binary_data=binary)


def refused(call, status, text):
    try:
        call()
    except InferenceServerException as error:
        assert error.status() == str(status) and text in error.message(), str(error)
    else:
        raise AssertionError(f"no error, where {status} {text} is due")


def health(client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("dilate") and client.is_model_ready("dilate", "1")
    assert not client.is_model_ready("dilate", "2") and not client.is_model_ready("nothing")
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]


def every_model_is_described(client):
    index = client.get_model_repository_index()
    assert {"dilate", "identity"} <= {model["name"] for model in index}
    for model in index:
        metadata = client.get_model_metadata(model["name"], model["version"])
        config = client.get_model_config(model["name"])
        assert metadata["name"] == config["name"] == model["name"] and model["state"] == "READY"
        for side in ("input", "output"):
            described = [
                (each["name"], f"TYPE_{each['datatype']}".replace("BYTES", "STRING"), each["shape"])
                for each in metadata[f"{side}s"]
            ]
            assert described == [(each["name"], each["data_type"], each["dims"]) for each in config[side]]
            assert described


def round_trip(client, dtype, shape, binary_in, binary_out):
    # A NaN's payload survives neither JSON nor the client's conversion to bfloat16, which quiets it.
    body_format = "npz" if binary_in and binary_out and dtype != "bfloat16" else "json"
    x = random_array(np.random.default_rng(1), dtype, shape, body_format)
    datatype = None
    if dtype == "bfloat16":  # which the client holds as float32
        x, datatype = (x.view(np.uint16).astype(np.uint32) << np.uint32(16)).view(np.float32), "BF16"
        x = np.asarray(x)
    result = client.infer(
        "identity", [input_of("x", x, binary_in, datatype)], outputs=[output_of("x", binary_out)]
    )
    assert ("data" not in result.get_output("x")) == binary_out
    if binary_out and x.size == 0:  # which the client reads as float64, whatever the reply says
        assert result.get_output("x")["datatype"] == (datatype or np_to_triton_dtype(x.dtype))
        x = x.astype(np.float64)
    assert_same(result.as_numpy("x"), x)


def non_finite(client, binary):
    x = np.array([np.nan, np.inf, -np.inf, -0.0], np.float32)
    result = client.infer("identity", [input_of("x", x, binary)], outputs=[output_of("x", binary)])
    assert_same(result.as_numpy("x"), x)


def arguments(client, binary):
    expected = np.full((3, 5), 7, np.float32)
    expected[::2, ::2] = GRID
    x = input_of("x", GRID, binary)
    as_inputs = [x, input_of("strides", np.array([2, 2], np.int32), binary)]
    for inputs, strides in (([x], {"strides": "2,2"}), ([x], {"strides": [2, 2]}), (as_inputs, {})):
        result = client.infer("dilate", inputs, parameters={"dilation_value": 7, **strides})
        assert_same(result.as_numpy("y"), expected)


def strings(client, binary_in, binary_out):
    items = [b"cat", b"", "é\n".encode(), b"NaN", b"a\0b", b"long" * 50_000]
    if binary_in and binary_out:  # The client's JSON holds only UTF-8.
        items += [b"\xff\xd8", np.random.default_rng(1).bytes(3 << 20)]
    x = np.array(items, object).reshape(2, -1)
    options = {"outputs": [output_of("y", binary_out)], "request_compression_algorithm": "gzip"}
    y = client.infer("transpose", [input_of("x", x, binary_in)], **options).as_numpy("y")
    assert y.shape == x.T.shape
    assert [each if binary_out else each.encode() for each in y.flat] == list(x.T.flat)


def a_word_as_an_input(client, binary):
    inputs = [input_of("x", GRID), input_of("to", np.array([b"int8"], object), binary)]
    assert_same(client.infer("cast", inputs).as_numpy("y"), GRID.astype(np.int8))


def chosen_outputs(client):
    arrays = {"a": np.arange(3, dtype=np.uint8), "b": GRID, "c": np.arange(5.0), "d": np.arange(2)}
    inputs = [input_of(name, array, binary=name != "b") for name, array in arrays.items()]
    result = client.infer("identity", inputs, outputs=[output_of("c"), output_of("a", False), output_of("b")])
    assert [output["name"] for output in result.get_response()["outputs"]] == ["c", "a", "b"]
    for name in "abc":
        assert_same(result.as_numpy(name), arrays[name], name)


def clients_own_options(client):
    options = {"request_id": "é-1", "sequence_id": 4, "sequence_start": True, "priority": 2, "timeout": 10**6}
    result = client.async_infer("argwhere", [input_of("x", GRID)], "1", **options).get_result()
    response = result.get_response()
    assert (response["id"], response["model_name"], response["model_version"]) == ("é-1", "argwhere", "1")
    assert np.array_equal(result.as_numpy(response["outputs"][0]["name"]), np.argwhere(GRID))


def compressed(client, algorithm, binary):
    x = np.arange(100_000, dtype=np.int32)
    options = {"request_compression_algorithm": algorithm, "response_compression_algorithm": algorithm}
    assert_same(client.infer("identity", [input_of("x", x, binary)], **options).as_numpy("x"), x)


def errors(client):
    x = [input_of("x", GRID)]
    words = np.array([b"a"], object)
    shared = triton.InferInput("x", [1], "FP32").set_shared_memory("region", 4)
    classes = [triton.InferRequestedOutput("x", class_count=2)]
    refused(partial(client.infer, "dilate", x), 400, 'missing argument "strides"')
    refused(partial(client.infer, "dilat", [input_of("x", np.zeros(2**21))]), 404, "did you mean dilate?")
    refused(partial(client.infer, "identity", x, "2"), 404, "only version 1")
    refused(partial(client.infer, "identity", x, outputs=[output_of("z")]), 400, 'no result "z"')
    refused(partial(client.infer, "identity", x, outputs=classes), 400, "classification")
    refused(partial(client.infer, "identity", [shared]), 400, "shared memory")
    refused(client.get_system_shared_memory_status, 404, "shared memory")
    refused(partial(client.get_model_metadata, "nothing"), 404, 'no op "nothing"')
    for binary in (True, False):
        refused(partial(client.infer, "argwhere", [input_of("x", words, binary)]), 400, "x is string")


def checks(daemon):
    with triton.InferenceServerClient(f"{daemon.host}:{daemon.port}") as client:

        def case(check, *options):
            return f"{check.__name__} {options}", partial(check, client, *options)

        yield from map(case, (health, every_model_is_described, chosen_outputs, clients_own_options, errors))
        for binary in (True, False):
            yield from (case(check, binary) for check in (non_finite, arguments, a_word_as_an_input))
            yield from (case(strings, binary, binary_out) for binary_out in (True, False))
            yield from (case(compressed, algorithm, binary) for algorithm in ("gzip", "deflate"))
        for shape in SHAPES:
            yield from (case(round_trip, dtype, shape, True, True) for dtype in DTYPES)
            # The client has bfloat16 in binary only.
            for modes in ((False, False), (True, False), (False, True)):
                yield from (case(round_trip, dtype, shape, *modes) for dtype in NUMPY_DTYPES)
