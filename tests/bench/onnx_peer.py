"""ONNX Runtime as a peer, running graphs written in ONNX's text syntax."""

from collections.abc import Iterator, Mapping

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidGraph
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from bench.case import ONNX, Variant, garbage
from bench.machine import CPUS


def onnx_variants(
    name: str,
    nodes: str,
    inputs: Mapping[str, np.ndarray],
    outputs: Mapping[str, np.dtype],
    **constants: object,
) -> Iterator[Variant]:
    """The graph with fresh and with bound outputs; nothing where the runtime has no kernel for a dtype."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CPUS
    options.log_severity_level = 3
    model = build_model(nodes, inputs, outputs, constants).SerializeToString()
    try:
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except NoKernel:
        return
    except InvalidGraph as error:
        if "Type Error" in str(error):
            return
        raise
    yield Variant(ONNX, name, lambda: tuple(session.run(None, inputs)))

    buffers = tuple(garbage(y.shape, y.dtype) for y in session.run(None, inputs))
    binding = session.io_binding()
    for key, x in inputs.items():
        binding.bind_cpu_input(key, x)
    for key, y in zip(outputs, buffers, strict=True):
        binding.bind_output(key, "cpu", 0, y.dtype, y.shape, y.ctypes.data)

    def run_bound() -> tuple[np.ndarray, ...]:
        session.run_with_iobinding(binding)
        return buffers

    yield Variant(ONNX, f"{name}, preallocated", run_bound)


def build_model(
    nodes: str,
    inputs: Mapping[str, np.ndarray],
    outputs: Mapping[str, np.dtype],
    constants: Mapping[str, object],
) -> onnx.ModelProto:
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> bench () => () {{ {nodes} }}')
    declare, element = onnx.helper.make_tensor_value_info, onnx.helper.np_dtype_to_tensor_dtype
    model.graph.input.extend(declare(key, element(x.dtype), x.shape) for key, x in inputs.items())
    model.graph.output.extend(declare(key, element(dtype), None) for key, dtype in outputs.items())
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(v), key) for key, v in constants.items()
    )
    return model
