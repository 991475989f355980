"""Races against PyTorch and NumPy."""

from collections.abc import Callable, Iterator
from ctypes import byref, c_float, c_size_t
from functools import partial

import numpy as np
import torch

from bench.frameworks.binding import NORM_LAYER, NORM_RMS, Lanewise, Run, Scalar, Tolerance, layout
from bench.frameworks.race import Race

SHAPE = (128, 1024)
EPSILON = 1e-5
DTYPES = {
    "s8": torch.int8,
    "u8": torch.uint8,
    "s16": torch.int16,
    "s32": torch.int32,
    "s64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
# Loose enough for a peer that rounds twice.
TOLERANCES = {"f16": 1e-2, "bf16": 1e-1, "f32": 1e-4, "f64": 1e-12}


def uniform(shape: tuple[int, ...], datatype: str = "f32") -> torch.Tensor:
    low = 0 if datatype == "u8" else -6
    return torch.empty(shape).uniform_(low, 6).to(DTYPES[datatype])


def rsub(lanewise: Lanewise, a_type: str, b_type: str, transposed: bool = False) -> Race:
    a = uniform(SHAPE[::-1], a_type).T if transposed else uniform(SHAPE, a_type)
    b = uniform(SHAPE, b_type)
    output = torch.empty_like(b)
    alpha = 2
    scalar = Scalar(lanewise.datatypes["s64"], integer=alpha)
    run = lanewise.operator(
        "binary_nd",
        [lanewise.binary_kinds["rsub"], byref(scalar), *map(lanewise.format, (a_type, b_type, b_type)), None],
        [layout(SHAPE, a.stride()), layout(SHAPE), layout(SHAPE)],
        [a, b, output],
    )
    # This is what torch.rsub calls, but with out= it does not allocate.
    peer = partial(torch.sub, b, a, alpha=alpha, out=output)
    return Race(run, peer, [a, b], output, tolerance=TOLERANCES.get(b_type, 0))


def binary(lanewise: Lanewise, kind: str, a: torch.Tensor, b: torch.Tensor, datatype: str) -> tuple[Run, torch.Tensor]:
    """The operator, and its output. That has the shape of a."""
    output = torch.empty_like(a)
    create = [lanewise.binary_kinds[kind], None, *[lanewise.format(datatype)] * 3, None]
    tensors = [a, b, output]
    return lanewise.operator("binary_nd", create, [layout(t.shape) for t in tensors], tensors), output


def power(lanewise: Lanewise, datatype: str, exponent: float | None = None) -> Race:
    bases = torch.empty(SHAPE).uniform_(0.25, 4).to(DTYPES[datatype])
    exponents = uniform(SHAPE, datatype) if exponent is None else torch.tensor(exponent, dtype=bases.dtype)
    run, output = binary(lanewise, "pow", bases, exponents, datatype)
    # PyTorch has short cuts for some exponents, but only if they are Python numbers.
    peer = partial(torch.pow, bases, exponents if exponent is None else exponent, out=output)
    return Race(run, peer, [bases, exponents], output, tolerance=TOLERANCES[datatype])


def short_broadcast(lanewise: Lanewise, shape: tuple[int, int, int]) -> Race:
    a, b = uniform(shape), uniform((shape[0], 1, shape[2]))
    run, output = binary(lanewise, "multiply", a, b, "f32")
    return Race(run, partial(np.multiply, a.numpy(), b.numpy(), out=output.numpy()), [a, b], output)


def argmax(lanewise: Lanewise, datatype: str, shape: tuple[int, int], axis: int) -> Race:
    x = uniform(shape, datatype)
    output = x.argmax(axis, keepdim=True)
    run = lanewise.operator(
        "reduce_nd",
        [lanewise.reduce_kinds["argmax"], lanewise.format(datatype), lanewise.format("s64")],
        [layout(shape), layout(output.shape)],
        [x, output],
    )
    return Race(run, partial(torch.argmax, x, axis, keepdim=True, out=output), [x], output)


def norm(lanewise: Lanewise, kind: int, datatype: str) -> Race:
    rows, channels = SHAPE
    x, weight = uniform(SHAPE, datatype), uniform((channels,), datatype)
    bias = uniform((channels,), datatype) if kind == NORM_LAYER else None
    output = torch.empty_like(x)
    stored = lanewise.format(datatype)
    run = lanewise.operator(
        "norm_nc",
        [kind, stored, stored.datatype, stored, c_float(EPSILON)],
        [c_size_t(size) for size in (rows, channels, channels, channels)],
        [x, weight, bias, output],
    )
    if kind == NORM_LAYER:
        peer = partial(torch.layer_norm, x, (channels,), weight, bias, EPSILON)
    else:
        peer = partial(torch.rms_norm, x, (channels,), weight, EPSILON)
    return Race(run, peer, [x], output, torch.as_tensor, TOLERANCES[datatype])


def compare(lanewise: Lanewise, with_report: bool) -> Race:
    golden = uniform(SHAPE)
    actual = golden * (1.0001 if with_report else 1)
    verdict = torch.empty(1, dtype=torch.int32)
    report = torch.empty(1024, dtype=torch.uint8) if with_report else None  # Room for an lw_compare_report.
    tolerance = Tolerance(absolute=1e-5, relative=1e-3)
    run = lanewise.operator(
        "precision_compare_nd",
        [lanewise.format("f32"), lanewise.format("f32"), byref(tolerance) if with_report else None],
        [layout(SHAPE), layout(SHAPE)],
        [golden, actual, verdict, report],
    )
    peer = partial(torch.equal, golden, actual)
    if with_report:
        peer = partial(np.allclose, actual.numpy(), golden.numpy(), rtol=tolerance.relative, atol=tolerance.absolute)
    return Race(run, peer, [golden, actual], verdict, lambda same: torch.tensor([not same], dtype=torch.int32))


def cells(lanewise: Lanewise) -> Iterator[tuple[str, Callable[[], Race]]]:
    for datatype in DTYPES:
        yield f"pytorch/rsub/{datatype}", partial(rsub, lanewise, datatype, datatype)
    yield "pytorch/rsub_mixed/f16_f32", partial(rsub, lanewise, "f16", "f32")
    yield "pytorch/rsub_transposed/f32", partial(rsub, lanewise, "f32", "f32", transposed=True)
    for name, kind in (("layer_norm", NORM_LAYER), ("rms_norm", NORM_RMS)):
        for datatype in ("f32", "bf16"):
            yield f"pytorch/{name}/{datatype}", partial(norm, lanewise, kind, datatype)
    for datatype in ("f32", "f16", "bf16"):
        yield f"pytorch/pow/{datatype}/tensor", partial(power, lanewise, datatype)
        for shape, axis in ((SHAPE, 1), ((1, 131072), 1), ((2048, 64), 1), (SHAPE, 0)):
            name = f"pytorch/argmax/{datatype}/{shape[0]}x{shape[1]}/{'last' if axis else 'first'}"
            yield name, partial(argmax, lanewise, datatype, shape, axis)
    for exponent in (2, 0.5, -1, 3, 2.4):
        yield f"pytorch/pow/f32/{exponent}", partial(power, lanewise, "f32", exponent)
    yield "numpy/broadcast/f32/8400x4x3-8400x1x3", partial(short_broadcast, lanewise, (8400, 4, 3))
    yield "numpy/broadcast/f32/16384x2x2-16384x1x2", partial(short_broadcast, lanewise, (16384, 2, 2))
    yield "pytorch/equal/f32", partial(compare, lanewise, with_report=False)
    yield "numpy/allclose/f32", partial(compare, lanewise, with_report=True)
