"""The recipes for models, each against the Python that it replaces."""

import io
import json
from functools import partial
from http import HTTPStatus

import cv2
import images
import numpy as np
import scipy.sparse
import torch
import torchvision
from cases import assert_results, assert_same, seeded
from daemon import json_tensor
from PIL import Image
from torch.nn import functional
from torchvision import transforms

FLOATS = ["float16", "float32", "float64"]
IMAGENET = {
    "size": 256,
    "crop": 224,
    "filter": "bilinear",
    "mean": [0.485, 0.456, 0.406],
    "std": [0.229, 0.224, 0.225],
}
CLIP = {
    "size": 224,
    "crop": 224,
    "filter": "bicubic",
    "mean": [0.48145466, 0.4578275, 0.40821073],
    "std": [0.26862954, 0.26130258, 0.27577711],
}


def sizes(random, count, most):
    return random.integers(1, most, count).tolist()


def fitted(photo, size):
    """The height and width of a photo in its letterbox, and the margins above it and to its left."""
    scale = min(size / side for side in photo)
    scaled = [max(1, round(side * scale)) for side in photo]
    return scaled, [(size - side) // 2 for side in scaled]


def classifier_input(photos, rules):
    prepare = transforms.Compose(
        [
            transforms.Resize(rules["size"], transforms.InterpolationMode(rules["filter"])),
            transforms.CenterCrop(rules["crop"]),
            transforms.ToTensor(),
            transforms.Normalize(rules["mean"], rules["std"]),
        ]
    )
    return np.stack([prepare(Image.fromarray(pixels)) for pixels in photos])


def assert_classifier_input(reply, photos, rules):
    np.testing.assert_allclose(reply.array(), classifier_input(photos, rules), 0, 1e-6, strict=True)


def assert_yolo_input(reply, photos, size):
    results = reply.arrays()
    assert_same(results["image_size"], np.array([pixels.shape[:2] for pixels in photos]))
    for y, pixels in zip(results["y"], photos, strict=True):
        (height, width), (top, left) = fitted(pixels.shape[:2], size)
        frame = np.full((size, size, 3), 114, np.uint8)
        frame[top : top + height, left : left + width] = cv2.resize(pixels, (width, height))
        # An image that grows may differ from OpenCV's by one level.
        tolerance = (
            0 if max(pixels.shape[:2]) > size and min(pixels.shape[:2]) > min(height, width) else 1.001 / 255
        )
        np.testing.assert_allclose(y, frame.transpose(2, 0, 1) / np.float32(255), 0, tolerance, strict=True)


def check_inputs(post, photos):
    """`post` takes a recipe's name and a query, and sends the photos in some form."""
    assert_classifier_input(post("imagenet_input", query={"format": "npy"}), photos, IMAGENET)
    assert_classifier_input(post("clip_input", query={"format": "npy"}), photos, CLIP)
    assert_yolo_input(post("yolo_input", query={"format": "npz"}), photos, 640)


def random_photo(random, channels=3):
    return images.photo(*random.integers(20, 900, 2), channels, random.integers(1 << 30))


def inputs_of_a_file(daemon, file):
    check_inputs(partial(daemon.post, body=file), [images.pillow_pixels(file)])


def inputs_of_several_files(daemon, random):
    files = [images.encode(random_photo(random), kind, int(random.integers(1, 9))) for kind in images.FORMATS]
    check_inputs(
        partial(daemon.post, body=images.as_json(files, "image")), list(map(images.pillow_pixels, files))
    )


def inputs_of_pixels(daemon, random, channels, form):
    pixels = random_photo(random, channels)
    batch = np.stack([pixels, pixels[::-1]])
    photos = [np.asarray(Image.fromarray(one.squeeze()).convert("RGB")) for one in batch]
    image = {"batch": batch, "lone": pixels, "squeezed": pixels.squeeze()}[form]
    check_inputs(partial(daemon.call, arrays={"image": image}), photos if form == "batch" else photos[:1])


def inputs_with_other_values(daemon, random):
    file = images.encode(random_photo(random), "JPEG")
    rules = dict(zip(("size", "crop"), sizes(random, 2, 300), strict=True))
    rules["filter"] = str(random.choice(["nearest", "bilinear", "bicubic", "lanczos"]))
    rules["mean"], rules["std"] = random.uniform(0.2, 0.6, (2, random.choice([1, 3]))).tolist()
    photos = [images.pillow_pixels(file)]
    assert_classifier_input(daemon.post("imagenet_input", file, rules | {"format": "npy"}), photos, rules)
    side = {"size": rules["size"], "crop": rules["size"]}
    reply = daemon.post("clip_input", file, {"size": rules["size"], "format": "npy"})
    assert_classifier_input(reply, photos, CLIP | side)
    assert_yolo_input(
        daemon.post("yolo_input", file, {"size": rules["size"], "format": "npz"}), photos, rules["size"]
    )


def input_of_a_draft(daemon, random):
    file = images.encode(images.photo(1200, 1800, 3, random.integers(1 << 30)), "JPEG")
    image = Image.open(io.BytesIO(file))
    image.draft(None, (384, 256))
    assert image.size == (450, 300)
    assert_classifier_input(
        daemon.post("imagenet_input", file, {"draft": "true", "format": "npy"}), [np.asarray(image)], IMAGENET
    )


def yolo_there_and_back(daemon, random):
    """A stand-in for the model reports the box of all that is not padding, which must be the whole photo."""
    photo = [301, 1000] if random.random() < 0.2 else sizes(random, 2, 1500)
    prepared = daemon.call("yolo_input", {"image": np.zeros(photo, np.uint8)}).arrays()
    rows, columns = np.nonzero(prepared["y"][0, 0] == 0)
    low, high = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()]) + 1
    # Clipping would hide an error in the whole box, so a second class has its middle half.
    output = np.array(
        [[*(low + high) / 2, *high - low, 0.9, 0], [*(low + high) / 2, *(high - low) / 2, 0, 0.8]]
    )
    results = daemon.call(
        "yolo_boxes", {"output": output.T[None], "image_size": prepared["image_size"]}
    ).arrays()
    expected = np.array([[0, 0, 1, 1], [0.25, 0.25, 0.75, 0.75]]) * np.tile(photo[::-1], 2)
    np.testing.assert_allclose(results["boxes"], expected, 1e-6)


def yolo_head(random, classes, anchors, candidates, size=640):
    """Boxes crowd around a few objects, some reach beyond the frame, and no two candidates tie."""
    objects = random.uniform([0, 0, 8, 8], [size, size, size / 2, size / 2], (12, 4))
    owners = random.integers(0, len(objects), anchors)
    boxes = objects[owners] * random.normal(1, 0.06, (anchors, 4))
    scores = random.uniform(0, 0.1, (anchors, classes))
    chosen = random.choice(anchors, candidates, replace=False)
    seen = (7 * owners[chosen] + random.integers(0, 2, candidates)) % classes
    scores[chosen, seen] = 0.25 + random.choice(1024, candidates, replace=False) / 4096
    return np.concatenate([boxes, scores], 1).T[None].astype(np.float32, order="C")


def yolo_finish(output, photo, size, confidence, iou, max_boxes):
    rows = torch.from_numpy(output[0].T.astype(np.float32))
    scores, classes = rows[:, 4:].max(1)
    above = scores > confidence
    boxes = torchvision.ops.box_convert(rows[above, :4], "cxcywh", "xyxy")
    scores, classes = scores[above], classes[above]
    kept = torchvision.ops.batched_nms(boxes.double(), scores.double(), classes, iou)[:max_boxes]
    scaled, margins = fitted(photo, size)
    corners = (boxes[kept].numpy().reshape(-1, 2, 2) - margins[::-1]) * np.divide(photo, scaled)[::-1]
    return corners.clip(0, photo[::-1]).reshape(-1, 4), scores[kept].numpy(), classes[kept].numpy()


def yolo_boxes(daemon, random):
    size, photo = int(random.choice([320, 640, 1280])), sizes(random, 2, 4000)
    classes, anchors = (80, 8400) if random.random() < 0.3 else sizes(random, 2, 200)
    output = yolo_head(random, classes, anchors, int(random.integers(0, min(anchors, 1000) + 1)), size)
    output = output.astype(random.choice(FLOATS))
    rules = {"size": size, "confidence": 0.25, "iou": 0.45, "max_boxes": 300}
    query = {"size": size}
    if random.random() < 0.5:
        query |= {
            "confidence": random.uniform(0.1, 0.4),
            "iou": random.random(),
            "max_boxes": random.integers(50),
        }
    results = daemon.call("yolo_boxes", {"output": output, "image_size": np.array([photo])}, query).arrays()
    boxes, scores, classes = yolo_finish(output, photo, **(rules | query))
    assert_same(results["scores"], scores)
    assert_same(results["classes"], classes)
    np.testing.assert_allclose(results["boxes"], boxes.astype(np.float32), 1e-6, 1e-3, strict=True)


def nothing_found(daemon, random):
    arrays = {"output": yolo_head(random, 3, 10, 0), "image_size": np.array([[480, 640]])}
    expected = {"boxes": np.zeros((0, 4), "f4"), "scores": np.zeros(0, "f4"), "classes": np.zeros(0, "i8")}
    for name in ("json", "npz", "safetensors"):
        assert_results(daemon.call("yolo_boxes", arrays, {"format": name}), expected)
    for name in ("npy", "raw"):
        for result, array in expected.items():
            assert_same(daemon.call("yolo_boxes", arrays, {"format": name, "results": result}).array(), array)
    inputs = [
        {"name": name, "datatype": datatype, "shape": array.shape, "data": array.ravel().tolist()}
        for (name, array), datatype in zip(arrays.items(), ("FP32", "INT64"), strict=True)
    ]
    reply = daemon.request("/v2/models/yolo_boxes/infer", json.dumps({"inputs": inputs}).encode())
    assert reply.status == HTTPStatus.OK, reply.body
    outputs = [(one["name"], one["shape"], one["data"]) for one in json.loads(reply.body)["outputs"]]
    assert outputs == [(name, list(array.shape), []) for name, array in expected.items()], outputs


def box_convert(daemon, random):
    boxes = random.uniform(0, 640, (random.integers(50), 4))
    forms = dict(
        zip(("in_fmt", "out_fmt"), random.choice(["xyxy", "xywh", "cxcywh"], 2).tolist(), strict=True)
    )
    expected = torchvision.ops.box_convert(torch.from_numpy(boxes), **forms).numpy()
    np.testing.assert_allclose(daemon.call("box_convert", {"x": boxes}, forms).array(), expected, 0, 1e-12)


def segmentation_mask(daemon, random):
    logits = random.normal(0, 3, (1, *sizes(random, 3, 40))).astype(random.choice(FLOATS))
    size = sizes(random, 2, random.choice([3, 30, 300]))
    results = daemon.call("segmentation_mask", {"logits": logits}, {"size": size}).arrays()
    large = functional.interpolate(torch.from_numpy(logits).float(), size, mode="bilinear")[0].numpy()
    mask = results["mask"]
    assert (mask.dtype, list(mask.shape)) == (np.int32, size)
    # The two may choose differently only where rounding decides.
    np.testing.assert_allclose(np.take_along_axis(large, mask[None], 0)[0], large.max(0), 0, 1e-4)
    assert_same(results["areas"], np.bincount(mask.ravel(), minlength=logits.shape[1]))


def sentence_embedding(daemon, random):
    batch, length, width = *sizes(random, 2, 20), int(random.choice([1, 5, 384]))
    tokens = random.normal(0.5, 1, (batch, length, width)).astype(random.choice(FLOATS))
    mask = np.arange(length) < random.integers(0, length + 1, (batch, 1))
    mask = mask.astype(random.choice(["int64", "int32", "bool", "float32"]))
    weights = torch.from_numpy(mask).double()[..., None]
    mean = (torch.from_numpy(tokens).double() * weights).sum(1) / weights.sum(1).clamp(min=1e-9)
    embedding = daemon.call("sentence_embedding", {"tokens": tokens, "mask": mask}).array()
    np.testing.assert_allclose(embedding, functional.normalize(mean).float().numpy(), 0, 1e-6, strict=True)


def nearest(daemon, random):
    batch, rows, width, k = *sizes(random, 1, 9), random.choice([0, 4, 3000]), *sizes(random, 2, 70)
    # Small integers make every product exact, and many of them equal.
    queries, table = (random.integers(-20, 20, (count, width)) for count in (batch, rows))
    scores, indices = torch.from_numpy(queries @ table.T).sort(dim=1, descending=True, stable=True)
    first, second = random.choice([*FLOATS, "int8"], 2)
    reply = daemon.call(
        "nearest", {"queries": queries.astype(first), "table": table.astype(second)}, {"k": k}
    )
    assert_results(reply, {"scores": scores[:, :k].float().numpy(), "indices": indices[:, :k].numpy()})


def gcn_adjacency(daemon, random):
    nodes = int(random.integers(1, random.choice([5, 3000])))
    edges = random.integers(0, nodes, (2, random.integers(4 * nodes)), random.choice(["int32", "int64"]))
    results = daemon.call("gcn_adjacency", {"edge_index": edges}, {"nodes": nodes}).arrays()
    given = scipy.sparse.coo_array((np.ones(edges.shape[1]), tuple(edges)), (nodes, nodes))
    ones = (given + given.T + scipy.sparse.eye_array(nodes) > 0).astype(np.float64)
    scale = scipy.sparse.diags_array(ones.sum(1) ** -0.5)
    expected = (scale @ ones @ scale).tocsr().sorted_indices()
    assert_same(results["indptr"], expected.indptr.astype(np.int64))
    assert_same(results["columns"], expected.indices.astype(np.int64))
    assert_same(results["shape"], np.array(expected.shape))
    np.testing.assert_allclose(results["values"], expected.data.astype(np.float32), 3e-7, strict=True)


def labels(daemon, random):
    logits = random.normal(0, 4, sizes(random, 2, 30)).astype(np.float32)
    names = np.array([f"clé {number}" for number in range(logits.shape[1])])
    body = json.dumps({"logits": json_tensor(logits), "labels": names.tolist()}).encode()
    expected = names[np.argsort(-logits, stable=True)[:, :5]]
    assert daemon.post("top_classes", body).arrays()["labels"].tolist() == expected.tolist()


def checks(daemon):
    for check in (
        yolo_boxes,
        box_convert,
        segmentation_mask,
        sentence_embedding,
        nearest,
        gcn_adjacency,
        labels,
    ):
        yield from seeded(check, daemon, 40)
    yield from seeded(nothing_found, daemon, 1)
    yield from seeded(yolo_there_and_back, daemon, 20)
    yield from seeded(inputs_of_several_files, daemon, 4)
    yield from seeded(inputs_with_other_values, daemon, 30)
    yield from seeded(input_of_a_draft, daemon, 1)
    for channels in range(1, 5):
        for form in ("batch", "lone", "squeezed"):
            yield from seeded(inputs_of_pixels, daemon, 1, channels=channels, form=form)
    for path in images.samples():
        if path.name != "monkey12.jpg":  # Pillow does not read 12 bits.
            yield path.name, partial(inputs_of_a_file, daemon, path.read_bytes())
