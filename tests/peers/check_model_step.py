"""A photo to an answer through a `model` step, against the same job in Python, on ONNX Runtime."""

import itertools
import json
import shutil
import tempfile
from functools import cache, partial
from pathlib import Path
from urllib.request import Request, urlopen

import cv2
import growth
import images
import numpy as np
import onnx
import onnxruntime
import scipy.special
import tritonclient.http as triton
from cases import NUMPY_DTYPES, assert_refused, assert_same, random_array
from check_recipes import IMAGENET, classifier_input, fitted, yolo_finish
from check_triton import input_of, output_of, refused
from daemon import SHIPPED_PIPELINES, Daemon
from model_server import DATATYPE_NAMES, DATATYPES, JSON_LENGTH, Model, ModelServer

LABELS = np.array([f"espèce {number}" for number in range(40)], object)
SIDE, CELL, CLASSES = 256, 16, 6
CELLS = SIDE // CELL
# Each is larger than the detector's frame, since only shrinking gives OpenCV's very pixels.
PHOTOS = [(480, 640, "JPEG"), (900, 301, "PNG"), (333, 517, "WEBP"), (*growth.ONE_MEGAPIXEL, "JPEG")]
SHAPES = [(2, 3), (0, 3), (70, 300)]

CLASSIFIER = f"""(float[n,3,224,224] input) => (float[n,8,7,7] features, float[n,{len(LABELS)}] logits) {{
    patches = Conv<strides=[32,32]>(input, filters)
    features = Relu(patches)
    flat = Flatten(features)
    logits = MatMul(flat, dense)
}}"""
# As in YOLOv8, each cell gives a box near itself and a score for each class.
DETECTOR = f"""(float[1,3,{SIDE},{SIDE}] images) => (float[1,{4 + CLASSES},{CELLS**2}] output0) {{
    cells = Conv<strides=[{CELL},{CELL}]>(images, filters, bias)
    rows = Reshape(cells, shape)
    unit = Sigmoid(rows)
    scaled = Mul(unit, scales)
    output0 = Add(scaled, origins)
}}"""


def onnx_model(graph, weights):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> net {graph}')
    for name, array in weights.items():
        typed = array.astype(np.float32) if array.dtype.kind == "f" else array
        model.graph.initializer.append(onnx.numpy_helper.from_array(typed, name))
    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = [output.name for output in session.get_outputs()]
    inputs = {
        each.name: ("FP32", [size if isinstance(size, int) else -1 for size in each.shape])
        for each in session.get_inputs()
    }
    return Model(inputs, lambda arrays: dict(zip(names, session.run(names, arrays), strict=True)))


def detector_weights(random):
    filters = random.normal(0, 0.5, (4 + CLASSES, 3, CELL, CELL))
    origins = np.zeros((4 + CLASSES, CELLS**2))
    origins[:2] = CELL * np.indices((CELLS, CELLS))[::-1].reshape(2, -1)
    origins[2:4] = 3 * CELL
    return {
        "filters": filters,
        # The padding's grey scores low.
        "bias": -filters.sum((1, 2, 3)) * 114 / 255 - 3,
        "shape": np.array([1, 4 + CLASSES, -1]),
        "scales": np.array([CELL, CELL, 2 * CELL, 2 * CELL] + [0.9] * CLASSES)[:, None],
        "origins": origins,
    }


@cache
def models():
    random = np.random.default_rng(0)
    classifier = {
        "filters": random.normal(0, 0.02, (8, 3, 32, 32)),
        "dense": random.normal(0, 0.1, (8 * 7 * 7, len(LABELS))),
    }
    mirrors = {
        f"mirror_{datatype}": Model({"x": (datatype, [-1, -1])}, lambda arrays: {"y": arrays["x"].T})
        for datatype in DATATYPES
    }
    return {
        "classifier": onnx_model(CLASSIFIER, classifier),
        "detector": onnx_model(DETECTOR, detector_weights(random)),
        **mirrors,
    }


def classify(net=None, **preparation):
    call = {"name": "net", "model": "classifier", "args": {"input": "$pixels"}, "outputs": ["logits"]}
    return {
        "arguments": [{"name": "image", "dtype": "image"}],
        "constants": {"labels": "labels.txt"},
        "steps": [
            {"name": "pixels", "pipeline": "imagenet_input", "args": {"image": "$image", **preparation}},
            call | (net or {}),
            {
                "name": "best",
                "pipeline": "top_classes",
                "args": {"logits": "$net.logits", "labels": "$labels"},
            },
        ],
    }


def detect():
    finish = {"output": "$net.output0", "image_size": "$frame.image_size", "size": SIDE}
    return {
        "arguments": [{"name": "image", "dtype": "image"}],
        "steps": [
            {"name": "frame", "pipeline": "yolo_input", "args": {"image": "$image", "size": SIDE}},
            {"name": "net", "model": "detector", "args": {"images": "$frame.y"}, "outputs": ["output0"]},
            {"name": "found", "pipeline": "yolo_boxes", "args": finish},
        ],
    }


def mirror(datatype):
    step = {"name": "net", "model": f"mirror_{datatype}", "args": {"x": "$x"}, "outputs": ["y"]}
    return {"arguments": ["x"], "steps": [step]}


# Pipelines that the model server must refuse, and its words.
MISTAKES = {
    "wrong_input": (classify({"args": {"pixels": "$pixels"}}), "expected the inputs ['input']"),
    "wrong_output": (classify({"outputs": ["logits", "odds"]}), "unexpected inference output 'odds'"),
    "wrong_shape": (classify(crop=200), "got [1, 3, 200, 200]"),
    "wrong_model": (classify({"model": "resnet"}), "/v2/models/resnet/infer"),
    "wrong_version": (classify({"version": "2"}), "/v2/models/classifier/versions/2/infer"),
}


def fill_folder(folder):
    shutil.copytree(SHIPPED_PIPELINES, folder, dirs_exist_ok=True)
    Path(folder, "labels.txt").write_text("\n".join(LABELS) + "\n")
    pipelines = {
        "classify": classify(),
        "classify_pinned": classify({"version": "1", "outputs": ["features", "logits"]}),
        "detect": detect(),
        **{f"mirror_{datatype.lower()}": mirror(datatype) for datatype in DATATYPES},
        **{name: definition for name, (definition, _) in MISTAKES.items()},
    }
    for name, definition in pipelines.items():
        Path(folder, f"{name}.json").write_text(json.dumps(definition))


def triton_client(daemon):
    return triton.InferenceServerClient(f"{daemon.host}:{daemon.port}")


def through_v1(daemon, pipeline, files):
    return daemon.post(pipeline, files[0] if len(files) == 1 else images.as_json(files, "image")).arrays()


def through_tritonclient(daemon, pipeline, files):
    with triton_client(daemon) as client:
        result = client.infer(pipeline, [input_of("image", np.array(files, object))])
    arrays = {each["name"]: result.as_numpy(each["name"]) for each in result.get_response()["outputs"]}
    decode = np.frompyfunc(bytes.decode, 1, 1)
    return {name: decode(array) if array.dtype == object else array for name, array in arrays.items()}


def photo_to_label(ask, pipeline, files):
    pixels = classifier_input(map(images.pillow_pixels, files), IMAGENET)
    logits = models()["classifier"].run({"input": pixels})["logits"]
    best = np.argsort(-logits)[:, :5]
    results = ask(pipeline, files)
    assert_same(results["classes"], best)
    assert results["labels"].tolist() == LABELS[best].tolist()
    expected = np.take_along_axis(scipy.special.softmax(logits, 1), best, 1)
    np.testing.assert_allclose(results["probabilities"], expected, 1e-4, strict=True)


def photo_to_boxes(ask, file):
    pixels = images.pillow_pixels(file)
    (height, width), (top, left) = fitted(pixels.shape[:2], SIDE)
    frame = np.full((1, SIDE, SIDE, 3), 114, np.uint8)
    frame[0, top : top + height, left : left + width] = cv2.resize(pixels, (width, height))
    output = models()["detector"].run({"images": frame.transpose(0, 3, 1, 2) / np.float32(255)})["output0"]
    boxes, scores, classes = yolo_finish(output, pixels.shape[:2], SIDE, 0.25, 0.45, 300)
    candidates = (output[0, 4:].max(0) > 0.25).sum()
    assert 5 < len(boxes) < candidates, f"{len(boxes)} boxes of {candidates} would prove little"
    results = ask("detect", [file])
    assert_same(results["scores"], scores)
    assert_same(results["classes"], classes)
    np.testing.assert_allclose(results["boxes"], boxes.astype(np.float32), 1e-6, 1e-3, strict=True)


def numbers_survive(daemon, server, dtype, shape):
    x = random_array(np.random.default_rng(1), dtype, shape)
    if not server.binary:
        x[~np.isfinite(x)] = 0
    assert_same(daemon.call(f"mirror_{DATATYPE_NAMES[x.dtype].lower()}", {"x": x}).array(), x.T)


def strings_survive(daemon):
    x = np.array([["", 'a "b"\n\\'], ["é\U0001f600", "\0"]], object)
    assert (
        daemon.post("mirror_bytes", json.dumps({"x": x.tolist()}).encode()).array().tolist() == x.T.tolist()
    )


def mistake_is_told(daemon, pipeline, words, file):
    reply = daemon.post(pipeline, file)
    for text in ("upstream_failed", "net", "400", words):
        assert_refused(reply, [502], text)
    refused(partial(through_tritonclient, daemon, pipeline, [file]), 502, words)


def dtype_is_not_converted(daemon):
    assert_refused(daemon.call("mirror_fp32", {"x": np.ones((1, 1))}), [502], "FP32, got FP64")


def readiness(daemon):
    with triton_client(daemon) as client:
        assert all(map(client.is_model_ready, ("classify", "classify_pinned", "detect")))
        assert not any(map(client.is_model_ready, ("wrong_model", "wrong_version")))


def what_the_server_sees(daemon, server, file):
    passed = {
        "X-Request-Id": "photo-1",
        "traceparent": f"00-{'1a' * 16}-{'2b' * 8}-01",
        "tracestate": "shop=7",
    }
    server.calls.clear()
    for _ in range(5):
        assert daemon.post("classify", file, None, passed | {"Authorization": "Bearer x"}).timing()[
            "upstream"
        ]
    assert len(server.calls) == 5, f"5 requests made {len(server.calls)} calls"
    assert len({call.client_port for call in server.calls}) == 1, "the connection was not reused"
    for call in server.calls:
        assert {name: call.headers[name] for name in passed} == passed
        assert "Authorization" not in call.headers
        assert (JSON_LENGTH in call.headers) == server.binary


def saved_reply_is_a_body(daemon, server):
    """The client calls the model itself, and posts the reply as it came."""
    pixels = np.random.default_rng(2).normal(size=(2, 3, 224, 224)).astype(np.float32)
    body, length = triton.InferenceServerClient.generate_request_body(
        [input_of("input", pixels, server.binary)], [output_of("logits", server.binary)]
    )
    headers = {JSON_LENGTH: str(length)} if length else {"Content-Type": "application/json"}
    with urlopen(Request(f"{server.url}/v2/models/classifier/infer", body, headers)) as reply:
        saved = reply.read()
    logits = models()["classifier"].run({"input": pixels})["logits"]
    assert_same(daemon.post("top_classes", saved).arrays()["classes"], np.argsort(-logits)[:, :5])


def cases(daemon, server):
    files = [growth.photo_file(*photo) for photo in PHOTOS]
    for route in (through_v1, through_tritonclient):
        ask = partial(route, daemon)
        for photo, file in zip(PHOTOS, files, strict=True):
            yield f"label of {photo} {route.__name__}", partial(photo_to_label, ask, "classify", [file])
            yield f"boxes of {photo} {route.__name__}", partial(photo_to_boxes, ask, file)
        yield f"labels of a batch {route.__name__}", partial(photo_to_label, ask, "classify_pinned", files)
    for dtype, shape in itertools.product(NUMPY_DTYPES, SHAPES):
        yield f"{dtype} {shape}", partial(numbers_survive, daemon, server, dtype, shape)
    for pipeline, (_, words) in MISTAKES.items():
        yield pipeline, partial(mistake_is_told, daemon, pipeline, words, files[0])
    for check in (strings_survive, dtype_is_not_converted, readiness):
        yield check.__name__, partial(check, daemon)
    yield "what the server sees", partial(what_the_server_sees, daemon, server, files[0])
    yield "a saved reply", partial(saved_reply_is_a_body, daemon, server)


def checks(daemon):
    simd = daemon.command[daemon.command.index("--simd") + 1]
    with tempfile.TemporaryDirectory() as folder:
        fill_folder(folder)
        for form in ("binary", "json"):
            flags = ["--simd", simd, "--pipelines", folder, "--upstream-format", form]
            with (
                ModelServer(models(), binary=form == "binary") as server,
                Daemon(daemon.command[0], *flags, "--upstream", server.url) as transformer,
            ):
                for name, check in cases(transformer, server):
                    yield f"{form}: {name}", check
