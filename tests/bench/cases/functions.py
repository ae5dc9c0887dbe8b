"""The elementary functions, rounding, powers, bits and quantization."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import scipy.special
import torch

from bench.case import NUMPY, SCIPY, TORCH, Case, Variant, fresh_and_preallocated
from bench.cases.elementwise import SQUARE, variants
from bench.inputs import dense, describe
from bench.onnx_peer import onnx_variants

Function = Callable[..., object]


def signed() -> np.ndarray:
    """From -4 to 4."""
    return (dense(SQUARE, np.float32) - 1.5) * 8


def unary(node: str, x: np.ndarray, in_numpy: Function, in_torch: Function, tolerance: float = 0.0) -> Case:
    peer = SCIPY if in_numpy is scipy.special.erf else NUMPY
    peers = variants(node, {"x": x}, x.dtype, in_numpy, in_torch, peer)
    return Case(node.lower(), describe(x), {"x": x}, {}, ("y",), peers, tolerance)


def power(exponent: float) -> Case:
    a = dense(SQUARE, np.float32)
    inputs = {"a": a, "b": np.array(exponent, np.float32)}
    # A Python number lets both libraries take their shortcuts.
    peers = variants(
        "Pow",
        inputs,
        a.dtype,
        lambda a, _, out: np.power(a, exponent, out=out),
        lambda a, _, out: torch.pow(a, exponent, out=out),
    )
    return Case(
        "pow", f"{describe(a)} to the power of {exponent}", {"a": a}, {"b": exponent}, ("y",), peers, 1e-6
    )


def bitwise_and() -> Case:
    a = dense(SQUARE, np.int32)
    inputs = {"a": a, "b": a.T.copy()}
    peers = variants("BitwiseAnd", inputs, a.dtype, np.bitwise_and, torch.bitwise_and)
    return Case("bitwise_and", f"two of {describe(a)}", inputs, {}, ("y",), peers)


def quantize() -> Case:
    # PyTorch multiplies by the scale's reciprocal, which gives the same only for a power of two.
    x, scale, zero_point = signed(), np.array(1 / 64, np.float32), np.array(128, np.uint8)
    inputs = {"x": x, "y_scale": scale, "y_zero_point": zero_point}

    def peers() -> Iterator[Variant]:
        def in_numpy(y: np.ndarray, steps: np.ndarray) -> None:
            np.rint(np.divide(x, scale, out=steps), out=steps)
            np.clip(np.add(steps, zero_point, out=steps), 0, 255, out=y, casting="unsafe")

        def in_torch() -> torch.Tensor:
            return torch.quantize_per_tensor(
                torch.from_numpy(x), float(scale), int(zero_point), torch.quint8
            ).int_repr()

        steps = np.empty_like(x)
        yield from fresh_and_preallocated(
            NUMPY, "rint and clip", lambda y: in_numpy(y, steps), (x.shape, np.uint8)
        )
        yield Variant(TORCH, "quantize_per_tensor", in_torch)
        node = "y = QuantizeLinear(x, y_scale, y_zero_point)"
        yield from onnx_variants("QuantizeLinear", node, inputs, {"y": zero_point.dtype})

    return Case("quantize_linear", f"{describe(x)} to uint8", inputs, {}, ("y",), peers())


CASES: Mapping[str, Callable[[], Case]] = {
    "exp": lambda: unary("Exp", signed(), np.exp, torch.exp, 1e-6),
    "log": lambda: unary("Log", dense(SQUARE, np.float32), np.log, torch.log, 1e-6),
    "sin": lambda: unary("Sin", signed(), np.sin, torch.sin, 1e-6),
    "tanh": lambda: unary("Tanh", signed(), np.tanh, torch.tanh, 1e-6),
    "erf": lambda: unary("Erf", signed(), scipy.special.erf, torch.erf, 1e-6),
    "sqrt": lambda: unary("Sqrt", dense(SQUARE, np.float32), np.sqrt, torch.sqrt, 1e-6),
    "round": lambda: unary("Round", signed(), np.rint, torch.round),
    "pow_square": lambda: power(2),
    "pow_gamma": lambda: power(2.2),
    "bitwise_and": bitwise_and,
    "quantize_linear": quantize,
}
