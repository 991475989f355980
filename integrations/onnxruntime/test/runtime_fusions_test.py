"""What the runtime folds into a matrix product or a convolution, it must still fold with the plug-in."""

import numpy as np
import pytest
from harness import assert_close, executed, normal, parse, session_options, start

CODES = np.random.default_rng(0).integers(0, 50, (16, 16))
CONSTANTS = {
    "w": normal(16, 16),
    "bias": normal(16),
    "w1": normal(16, 16, 1) / 4,
    "w2": normal(16, 16, 1, 1) / 4,
    "w8": CODES.astype(np.int8),
    "w8_2d": CODES.astype(np.int8).reshape(16, 16, 1, 1),
    "scale": 0.05,
    "other_scale": 0.07,
    "signed": np.int8(0),
    "unsigned": np.uint8(128),
}


def quantized(source, result, zero="unsigned"):
    codes = f"{result}_codes"
    return f" {codes} = QuantizeLinear({source}, scale, {zero}) {result} = DequantizeLinear({codes}, scale, {zero}) "


def quantized_conv(zero):
    conv = "k = DequantizeLinear(w8_2d, other_scale, signed) c = Conv(a, k) r = Relu(c)"
    return "s = Sin(x) n = Neg(s)" + quantized("n", "a", zero) + conv + quantized("r", "f", zero)


# Each takes an x of the shape to f, and the nodes named last must be folded away.
FUSIONS = {
    "scale before": ((2, 16, 16), "s = Mul(x, scale) f = MatMul(s, x)", "Mul"),
    "scale after": ((2, 16, 16), "p = MatMul(x, x) f = Div(p, scale)", "Div"),
    "transpose": (
        (2, 16, 16),
        "t = Transpose<perm = [0, 2, 1]>(x) s = Mul(t, scale) f = MatMul(x, s)",
        "Transpose Mul",
    ),
    "dynamic quantization": (
        (2, 4, 16),
        """q, s, z = DynamicQuantizeLinear(x) p = MatMulInteger(q, w8, z, signed) c = Cast<to = 1>(p)
           both = Mul(s, scale) m = Mul(c, both) f = Add(m, bias)""",
        "DynamicQuantizeLinear Cast Mul Add",
    ),
    "activation after Gemm": ((4, 16), "g = Gemm(x, w, bias) f = Tanh(g)", "Tanh"),
    "activation after Conv": ((1, 16, 9), "c = Conv(x, w1) f = LeakyRelu(c)", "LeakyRelu"),
    "residual block": (
        (1, 16, 8, 8),
        "a = Conv(x, w2) r = Relu(a) c = Conv(r, w2, bias) s = Add(c, r) t = Relu(s) f = Conv(t, w2)",
        "Add Relu",
    ),
    "quantized Add": (
        (4, 16),
        quantized("x", "a") + "n = Sin(x)" + quantized("n", "b") + "s = Add(a, b)" + quantized("s", "f"),
        "Add",
    ),
    "quantized Conv": ((1, 16, 8, 8), quantized_conv("unsigned"), "Conv"),
    "signed quantized Conv": ((1, 16, 8, 8), quantized_conv("signed"), "Conv"),
}


@pytest.mark.parametrize("name", FUSIONS)
def test_fusion_survives(name):
    shape, text, folded = FUSIONS[name]
    model = parse(f"(float{list(shape)} x) => (float[] y) {{ {text} e = Erf(f) y = Cos(e) }}", **CONSTANTS)
    feeds = {"x": normal(*shape)}
    theirs, ours = executed(model, feeds, None), executed(model, feeds, "faster")
    assert not theirs.keys() & folded.split()

    # Apart from the nodes that the plug-in may take, the same operators run.
    assert ours.pop("Lanewise") >= 1
    for op in ("Erf", "Cos", "Sin", "Neg", "QuantizeLinear", "DequantizeLinear"):
        del ours[op], theirs[op]
    assert ours == theirs
    assert_close(*(start(model, session_options(claim)).run(None, feeds) for claim in ("faster", None)))
