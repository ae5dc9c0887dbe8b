"""ONNX's own node tests: each one whose ops and dtypes tensord has.

A test's model.onnx is posted, and is served from a folder. It is served once more with its inputs turned into
initializers, so that all of it is folded at load. The stored answers count.
ONNX_OPS="Gather TopK" keeps the tests that use one of those ops.
"""

import os
from functools import cache, partial
from pathlib import Path

import onnx
from onnx_graphs import assert_outputs, has_dtype, post_graph, serving, supported_ops

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
DTYPE_ATTRIBUTES = ("to", "dtype", "output_dtype")
# ImageDecoder's tests of formats that tensord does not read.
OTHER_IMAGE_FORMATS = ("_bmp_", "_jpeg2k_", "_pnm_", "_tiff_")


@cache
def all_models():
    return {path.parent: onnx.load(path) for path in sorted(NODE_TESTS.glob("*/model.onnx"))}


def graphs_within(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_within(attribute.g)


def ops_of(model):
    nodes = (node for graph in graphs_within(model.graph) for node in graph.node)
    return {f"{node.domain}.{node.op_type}" if node.domain else node.op_type for node in nodes}


def has_our_dtypes(graph):
    values = [*graph.input, *graph.output]
    if any(value.type.WhichOneof("value") not in ("tensor_type", None) for value in values):
        return False
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    element_types = [
        *(value.type.tensor_type.elem_type for value in values),
        *(tensor.data_type for tensor in graph.initializer),
        *(attribute.t.data_type for attribute in attributes),
        *(attribute.i for attribute in attributes if attribute.name in DTYPE_ATTRIBUTES),
    ]
    return all(map(has_dtype, element_types))


def load_arrays(data, kind, values):
    return {
        value.name: onnx.numpy_helper.to_array(onnx.load_tensor(data / f"{kind}_{i}.pb"))
        for i, value in enumerate(values)
    }


def with_constant_inputs(model, data):
    changed = onnx.ModelProto()
    changed.CopyFrom(model)
    for name, array in load_arrays(data, "input", model.graph.input).items():
        changed.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    del changed.graph.input[:]
    return changed.SerializeToString()


def node_test(run, model, data, *, has_inputs=True):
    inputs = load_arrays(data, "input", model.graph.input) if has_inputs else {}
    assert_outputs(run(inputs), load_arrays(data, "output", model.graph.output))


def usable_models(daemon):
    supported = supported_ops(daemon).keys()
    with_ops = {folder: model for folder, model in all_models().items() if ops_of(model) <= supported}
    usable = {
        folder: model
        for folder, model in with_ops.items()
        if all(map(has_our_dtypes, graphs_within(model.graph)))
        and not any(word in folder.name for word in OTHER_IMAGE_FORMATS)
    }
    untested = supported - {op for model in usable.values() for op in ops_of(model)}
    assert not untested, f"no node test applies to {untested}"
    print(
        f"onnx {onnx.__version__}: {len(usable)} of {len(all_models())} node tests apply; "
        f"{len(all_models()) - len(with_ops)} need other ops, and {len(with_ops) - len(usable)} other dtypes "
        "or image formats"
    )
    wanted = set(os.environ.get("ONNX_OPS", "").replace(",", " ").split())
    return {folder: model for folder, model in usable.items() if not wanted or wanted & ops_of(model)}


def checks(daemon):
    tests = [
        (folder, model, data)
        for folder, model in usable_models(daemon).items()
        for data in sorted(folder.glob("test_data_set_*"))
    ]
    files = {}
    for number, (folder, model, data) in enumerate(tests):
        file = files[f"plain{number}"] = (folder / "model.onnx").read_bytes()
        files[f"folded{number}"] = with_constant_inputs(model, data)
        yield f"{folder.name}, posted", partial(node_test, partial(post_graph, daemon, file), model, data)
    with serving(daemon, files) as call_served:
        for number, (folder, model, data) in enumerate(tests):
            plain, folded = (partial(call_served, f"{kind}{number}") for kind in ("plain", "folded"))
            yield f"{folder.name}, served", partial(node_test, plain, model, data)
            yield f"{folder.name}, folded", partial(node_test, folded, model, data, has_inputs=False)
