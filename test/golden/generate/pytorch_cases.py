"""PyTorch's elementwise, row and quantization operators."""

from collections.abc import Callable
from functools import partial

import ml_dtypes
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .case_list import BY_VALUE, Array, CaseList, Json, Quantized, datatype_of
from .quantization_inputs import Scheme, near_ties, random_codes, random_scales

Alpha = int | float | complex

FLOATS = (torch.float32, torch.float16, torch.bfloat16)
INTEGERS = (torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64)
COMPLEXES = (torch.complex64, torch.complex128)
BINARY_TYPES = (*INTEGERS, *FLOATS, torch.float64, *COMPLEXES)

# The kinds that ONNX's node tests lack, and those that models use most.
UNARY: dict[str, Callable[[Tensor], Tensor]] = {
    "square": torch.square,
    "trunc": torch.trunc,
    "rsqrt": torch.rsqrt,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "hardswish": functional.hardswish,
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
}
GATES = {"swiglu": "silu", "geglu": "gelu", "geglu_tanh": "gelu_tanh"}
# Exact in both libraries.
BINARY: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "add": torch.add,
    "subtract": torch.sub,
    "multiply": torch.mul,
    "divide": lambda a, b: torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc"),
    "minimum": torch.minimum,
    "maximum": torch.maximum,
}
# PyTorch's F32 functions have an error of their own; its gelu cancels for negative inputs.
APPROXIMATE: dict[torch.dtype, Json] = {
    torch.float32: {"absolute": 2e-6, "relative": 1e-6},
    torch.float16: {"absolute": 2e-6, "ulps": 1},
    torch.bfloat16: {"absolute": 2e-6, "ulps": 1},
}


def to_array(tensor: Tensor) -> Array:
    if tensor.dtype == torch.bfloat16:
        return np.asarray(tensor.float(), ml_dtypes.bfloat16)
    return np.asarray(tensor)


def to_arrays(**tensors: Tensor) -> dict[str, Array]:
    return {role: to_array(tensor) for role, tensor in tensors.items()}


def type_name(dtype: torch.dtype) -> str:
    return datatype_of(to_array(torch.zeros(1, dtype=dtype)))


def random(shape: tuple[int, ...], dtype: torch.dtype, seed: int) -> Tensor:
    """Integers span their type, so that arithmetic wraps. Equal arguments give equal tensors, which are stored once."""
    generator = torch.Generator().manual_seed(seed)
    if dtype in INTEGERS:
        return torch.randint(torch.iinfo(dtype).min, torch.iinfo(dtype).max, shape, dtype=dtype, generator=generator)
    wide = torch.complex128 if dtype.is_complex else torch.float64
    return (2 * torch.randn(shape, dtype=wide, generator=generator)).to(dtype)


def rsub_tolerance(a: Tensor, b: Tensor, alpha: Alpha) -> Json | None:
    """None (bit for bit) where alpha * a is exact in both libraries.

    Otherwise PyTorch may round alpha, the operands and the product to the promoted type, which Lanewise does not.
    """
    promoted = torch.promote_types(a.dtype, b.dtype)
    if promoted in INTEGERS or (a.dtype == b.dtype and alpha in (1, 2, 0.5)):
        return None
    largest = sum(float(operand.to(torch.complex128).abs().max()) for operand in (a, b))
    return {"absolute": float(f"{torch.finfo(promoted).eps * abs(alpha) * largest:.1e}")}


def add_rsub(cases: CaseList, name: str, a: Tensor, b: Tensor, alpha: Alpha, tile: list[int] | None = None) -> None:
    tensors = to_arrays(a=a, b=b, output=torch.rsub(a, b, alpha=alpha))
    parameters = {"alpha": [alpha.real, alpha.imag] if isinstance(alpha, complex) else alpha}
    cases.add(f"rsub_{name}", "rsub", tensors, parameters, tolerance=rsub_tolerance(a, b, alpha), tile=tile)


def add_rsub_cases(cases: CaseList) -> None:
    for dtype in BINARY_TYPES:
        a, b = random((2, 19), dtype, 1), random((2, 19), dtype, 2)
        alphas: dict[str, Alpha] = {"one": 1, "two": 2}
        alphas |= {"negative": -3} if dtype in INTEGERS else {"half": 0.5, "negative": -1.2}
        alphas |= {"complex": 0.3 - 1.1j} if dtype.is_complex else {}
        for label, alpha in alphas.items():
            add_rsub(cases, f"{type_name(dtype)}_alpha_{label}", a, b, alpha)
        for other in BINARY_TYPES:
            if other != dtype:
                a, b = random((9,), dtype, 1), random((9,), other, 2)
                add_rsub(cases, f"{type_name(dtype)}_with_{type_name(other)}", a, b, 2)
    for rank in range(9):
        a = random((2, 1, 2, 1, 2, 1, 3, 1)[8 - rank :], torch.float32, 1)
        b = random((1, 2, 1, 2, 1, 1, 3, 3)[8 - rank :], torch.float32, 2)
        add_rsub(cases, f"broadcast_rank_{rank}", a, b, 0.5, tile=[2] * rank)
    add_rsub(cases, "empty", torch.zeros(2, 1, 0), torch.ones(2, 1, 1), 1)


def add_binary_cases(cases: CaseList) -> None:
    for dtype in (*INTEGERS, *FLOATS, torch.float64):
        a, b = random((3, 19), dtype, 1), random((19,), dtype, 2)
        kinds = BINARY if dtype in INTEGERS else BINARY | {"copysign": torch.copysign, "prelu": functional.prelu}
        if dtype in INTEGERS:
            b = (b // 16) | 1  # Quotients of more than one bit, and no zero divisor.
        for kind, function in kinds.items():
            cases.add(f"{kind}_{type_name(dtype)}", kind, to_arrays(a=a, b=b, output=function(a, b)), tile=(2, 7))
    for dtype in COMPLEXES:
        a, b = random((3, 19), dtype, 1), random((19,), dtype, 2)
        for kind, y in {"multiply": a * b, "divide": a / b}.items():
            tolerance = {"absolute": float(f"{2 * torch.finfo(dtype).eps * y.abs().max():.1e}")}
            cases.add(f"{kind}_{type_name(dtype)}", kind, to_arrays(a=a, b=b, output=y), tolerance=tolerance)
    special = torch.tensor([0.0, 1, -2.5, 1e-40, 3e38, torch.inf, -torch.inf, torch.nan])
    for kind, function in BINARY.items():
        tensors = to_arrays(a=special[:, None], b=special, output=function(special[:, None], special))
        cases.add(f"{kind}_special_values", kind, tensors, tolerance=BY_VALUE)


def add_activation_cases(cases: CaseList, dtype: torch.dtype) -> None:
    x, up = random((3, 37), dtype, 3), random((3, 37), dtype, 4)
    name, tolerance = type_name(dtype), APPROXIMATE[dtype]
    for kind, function in UNARY.items():
        tensors = to_arrays(input=x, output=function(x.float()).to(dtype))
        cases.add(f"{kind}_{name}", kind, tensors, tolerance=tolerance, tile=(2, 20))
    for kind, gate in GATES.items():
        # In F32 throughout: PyTorch has no fused operator, and would round the gate to 16 bits.
        tensors = to_arrays(a=x, b=up, output=(UNARY[gate](x.float()) * up.float()).to(dtype))
        cases.add(f"{kind}_{name}", kind, tensors, tolerance=tolerance | {"absolute": 5e-6}, tile=(2, 20))


def add_row_cases(cases: CaseList, dtype: torch.dtype, channels: int) -> None:
    x, weight, bias = random((3, channels), dtype, 5), random((channels,), dtype, 6), random((channels,), dtype, 7)
    masked = x.masked_fill(torch.arange(channels) % 3 == 1, -torch.inf)
    rms = functional.rms_norm(x.float(), (channels,), weight.float(), 1e-6).to(dtype)
    layer = functional.layer_norm(x, (channels,), weight, bias, 1e-5)
    rows: dict[str, tuple[str, dict[str, Array], Json]] = {
        "softmax": ("softmax", to_arrays(input=x, output=x.softmax(-1)), {}),
        "scaled_softmax": (
            "softmax",
            to_arrays(input=masked, output=(masked * 0.125).softmax(-1)),
            {"input_multiplier": 0.125},
        ),
        "log_softmax": ("log_softmax", to_arrays(input=masked, output=masked.float().log_softmax(-1).to(dtype)), {}),
        "layer_norm": ("layer_norm", to_arrays(input=x, weight=weight, bias=bias, output=layer), {"epsilon": 1e-5}),
        "rms_norm": ("rms_norm", to_arrays(input=x, weight=weight, output=rms), {"epsilon": 1e-6}),
    }
    for name, (operator, tensors, parameters) in rows.items():
        tolerance = APPROXIMATE[dtype] | ({"absolute": 1e-7} if operator == "softmax" else {})
        name = f"{name}_{type_name(dtype)}_{channels}"
        cases.add(name, operator, tensors, parameters, tolerance=tolerance, tile=(2, channels))


def add_quantization_cases(cases: CaseList, rng: np.random.Generator, scheme: Scheme, signed: bool) -> None:
    shape = (3, 7, 19)
    dtype, torch_dtype = (np.dtype("int8"), torch.qint8) if signed else (np.dtype("uint8"), torch.quint8)
    scales = random_scales(rng, scheme.scale_shape(shape))
    zero_points = random_codes(rng, scales.shape, dtype).astype(np.int32)
    x = near_ties(rng, scheme.expand(scales, shape), scheme.expand(zero_points, shape), dtype)
    if scheme.policy == "per_tensor":
        quantized = torch.quantize_per_tensor(torch.tensor(x), float(scales), int(zero_points), torch_dtype)
    else:
        arguments = torch.tensor(x), torch.tensor(scales), torch.tensor(zero_points)
        quantized = torch.quantize_per_channel(*arguments, scheme.axis, torch_dtype)
    codes, y = to_array(quantized.int_repr()), to_array(quantized.dequantize())

    name, shared = f"{datatype_of(codes)}_{scheme.name}", {"scales": scales, "zero_points": zero_points}
    parameters = scheme.parameters(convention="pytorch")
    cases.add(f"quantize_{name}", "quantize", {"input": x, **shared, "output": codes}, parameters, tile=(2, 3, 17))
    cases.add(f"dequantize_{name}", "dequantize", {"input": codes, **shared, "output": y}, scheme.parameters())
    if scheme.policy == "per_tensor":
        stored = Quantized(codes, float(scales), int(zero_points))
        cases.add(f"convert_to_q{name}", "convert", {"input": x, "output": stored})
        cases.add(f"convert_from_q{name}", "convert", {"input": stored, "output": y})


def add_multiplier_cases(cases: CaseList, rng: np.random.Generator, shape: tuple[int, ...], axis: int) -> None:
    """The formula of Ascend PyPTO's Quantize, evaluated by PyTorch: no Ascend device made these."""
    scheme = Scheme("per_token", axis)
    scales = 1 / random_scales(rng, scheme.scale_shape(shape))
    for dtype, zero_points in ((np.dtype("int8"), None), (np.dtype("uint8"), rng.uniform(0, 255, scales.shape))):
        offsets = np.zeros_like(scales) if zero_points is None else zero_points.astype(np.float32)
        s, zp = scheme.expand(np.asarray(scales), shape), scheme.expand(offsets, shape)
        x = near_ties(rng, 1 / s, zp, dtype)
        rounded = (torch.tensor(x) * torch.tensor(s) + torch.tensor(zp)).round()
        codes = to_array(rounded.clamp(np.iinfo(dtype).min, np.iinfo(dtype).max)).astype(dtype)
        tensors = {"input": x, "scales": scales, "zero_points": None if zero_points is None else offsets}
        name = f"multiplier_{datatype_of(codes)}_rank_{len(shape)}_{scheme.name}"
        parameters = scheme.parameters(convention="multiplier")
        cases.add(name, "quantize", tensors | {"output": codes}, parameters, tile=(1, 2, 2, 16)[-len(shape) :])


def make() -> CaseList:
    cases = CaseList("pytorch", f"Outputs of PyTorch {torch.__version__} (BSD 3-Clause licence) on the CPU")
    add_rsub_cases(cases)
    add_binary_cases(cases)
    for dtype in FLOATS:
        add_activation_cases(cases, dtype)
        for channels in (5, 300):
            add_row_cases(cases, dtype, channels)
    rng = np.random.default_rng(3)
    for scheme in (Scheme("per_tensor"), Scheme("per_channel", 1), Scheme("per_channel", 2)):
        for signed in (True, False):
            add_quantization_cases(cases, rng, scheme, signed)
    for shape, axis in (((5, 37), -1), ((5, 37), -2), ((2, 3, 3, 19), -1), ((2, 3, 3, 19), -2)):
        add_multiplier_cases(cases, rng, shape, axis)
    return cases
