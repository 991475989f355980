"""Infinities, NaN and the ends of each type's range: the CPU provider's values, but for the manual's list."""

import platform

import numpy as np
import onnxruntime as ort
import pytest
from harness import assert_close, check, left, parse, stock, with_plugin
from packaging.version import Version

INF, NAN = np.inf, np.nan
IS_ARM = platform.machine() == "aarch64"
MAGNITUDES = [0, 1e-40, 1e-20, 1e-7, 0.5, 1, 1.5, 2, 2.5, 3, 20, 88.5, 104, 6e4, 1e10, 1e20, 3e38, INF]
TYPES = [("float", np.float32), ("float16", np.float16)]

# A function of the form x * f(x) tends to zero at -inf, where the CPU provider multiplies -inf by 0.
GATES = ["Gelu", 'Gelu<approximate = "tanh">', "com.microsoft.FastGelu", "HardSwish", "Mish", "Swish"]
GATES += ["LeakyRelu<alpha = 0.0>"]
UNARY = """Abs Neg Sign Round Ceil Floor Reciprocal Sqrt Exp Log Sin Cos Erf Relu LeakyRelu Elu Selu Sigmoid HardSigmoid
    Tanh Softplus com.microsoft.QuickGelu"""
ROWS = "Softmax(r) LogSoftmax(r) ReduceSum(r,last) ReduceMean(r,last) ReduceL1(r,last) ReduceL2(r,last)"


@pytest.mark.parametrize("element, dtype", TYPES)
@pytest.mark.parametrize(
    "text",
    [
        *(f"y = {op}(a)" for op in UNARY.split() + GATES),
        *(f"y = {op}(a, b)" for op in ["Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Mean", "PRelu"]),
        *(f"t = {op}(a, b) y = Where(t, a, b)" for op in ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]),
        *(f"y = {call}" for call in ROWS.split()),
        "t = Cast<to = 9>(a) y = Where(t, a, b)",
        "y = Pow(a, three)",
    ],
)
def test_every_pair(text, element, dtype):
    if text[4:].startswith(("Erf", "PRelu")) and Version(ort.__version__) < Version("1.32"):
        pytest.skip("this runtime has 1 for Erf of NaN, and NaN for PRelu of a positive number with an infinite slope")
    with np.errstate(over="ignore"):
        values = np.array([*MAGNITUDES, *np.negative(MAGNITUDES), NAN]).astype(dtype)
    a, b = (grid.ravel() for grid in np.meshgrid(values, values))
    feeds = {"a": a, "b": b, "r": np.stack([a, b], 1)}
    tensor = f"{element}[]"
    model = parse(f"({tensor} a, {tensor} b, {tensor} r) => ({tensor} y) {{ {text} }}", 24, last=[-1], three=dtype(3))
    session, (expected,) = with_plugin(model), stock(model).run(None, feeds)
    if text[4:-3] in GATES:
        expected[a == -INF] = 0
    if "Reciprocal" in text and IS_ARM:
        overflows = abs(a) < 1e-39
        expected[overflows] = np.copysign(INF, a[overflows])
    if "Sign" in text:
        expected[np.isnan(a)] = NAN
    assert left(session) == []
    assert_close(session.run(None, feeds), [expected])


@pytest.mark.parametrize("element, dtype", TYPES)
@pytest.mark.parametrize("are_constant", [True, False])
@pytest.mark.parametrize("low, high", [(None, None), (0, None), (NAN, 1), (-1, NAN), (NAN, NAN), (2, 1), (-INF, INF)])
def test_clip(low, high, are_constant, element, dtype):
    limits = {name: np.array(limit, dtype) for name, limit in {"low": low, "high": high}.items() if limit is not None}
    x, largest = np.array([-INF, -3, 0.5, 3, INF, NAN], dtype), np.finfo(dtype).max
    inputs = "".join(f", {element} {name}" for name in limits if not are_constant)
    text = f"({element}[] x{inputs}) => ({element}[] y) {{ y = Clip({', '.join(['x', *limits])}) }}"
    session = with_plugin(parse(text, **(limits if are_constant else {})))
    expected = np.fmin(np.fmax(x, limits.get("low", -largest)), limits.get("high", largest))
    expected[-1] = NAN
    assert left(session) == []
    np.testing.assert_array_equal(session.run(None, {"x": x} | ({} if are_constant else limits))[0], expected)


@pytest.mark.parametrize("element", ["int8", "uint8", "int16", "uint16", "int32", "int64"])
@pytest.mark.parametrize("to, result", [(1, "float"), (9, "bool"), (10, "float16")])
def test_casts_of_integers_that_do_not_fit(element, to, result):
    limits = np.iinfo(element)
    wide = [0, 1, 2049, 65519, 65520, 2**24 + 1, 2**32, 2**53 + 2**29 + 1, 1700000000123, limits.min, limits.max]
    x = np.array([value for value in wide if value <= limits.max], element)
    model = parse(f"({element}[] x) => ({result}[] y) {{ y = Cast<to = {to}>(x) }}")
    session = with_plugin(model)
    assert left(session) == []
    # On Arm the CPU provider goes through F64, and so rounds twice.
    expected = x.astype(np.float32) if IS_ARM and result == "float" else stock(model).run(None, {"x": x})[0]
    np.testing.assert_array_equal(session.run(None, {"x": x})[0], expected, strict=True)


def test_casts_to_integers_and_wide_arithmetic_stay_with_the_runtime():
    text = "t = Abs(x) y = Cast<to = 7>(t) z = Add(y, y) e = Equal(y, z) d = Cast<to = 11>(t) w = Mul(d, d)"
    model = parse(f"(float[] x) => (int64[] z, bool[] e, double[] w) {{ {text} }}")
    assert left(check(model, {"x": np.float32([1.5, 1e18])})) == ["Add", "Cast", "Cast", "Equal", "Mul"]


def test_a_number_near_a_patterns_own_is_not_taken_for_it():
    text = "s = Pow(x, two) v = ReduceMean(s, last) e = Add(v, one) r = Sqrt(e) y = Div(x, r)"
    model = parse(f"(float[] x) => (float[] y) {{ {text} }}", two=2.000001, one=1.0, last=[-1])
    check(model, {"x": np.float32([[1, -2], [3, 4]])})


@pytest.mark.parametrize(
    "text",
    [
        "p = MatMul(x, x) s = Softmax(p) y = MatMul(s, x)",
        "p = MatMul(x, x) c = Cast<to = 1>(p) r = Sqrt(c) y = Cast<to = 10>(r)",
        "p = Mul(x, x) y = MatMul(p, small)",
        "p = Mul(x, x) t = Transpose(p) y = Div(t, x)",
    ],
)
def test_f16_does_not_overflow_where_the_runtime_keeps_f32(text):
    model = parse(f"(float16[2, 2] x) => (float16[2, 2] y) {{ {text} }}", small=np.full((2, 2), 1e-3, np.float16))
    feeds = {"x": np.full((2, 2), 300, np.float16)}
    assert np.isfinite(check(model, feeds, claim="faster").run(None, feeds)).all()


def test_an_f16_output_is_not_rounded_for_a_later_loop():
    model = parse("(float16[] x, float16[] z) => (float16[] p, float16[] y) { p = Mul(x, x) y = Div(p, z) }")
    feeds = {"x": np.float16([300]), "z": np.float16([100, 200])}
    assert_close(with_plugin(model).run(None, feeds), [np.float16([INF]), np.float16([900, 450])])


# ---- The rest of the manual's list of differences ----


@pytest.mark.parametrize(
    "text, x, expected",
    [
        ("s = Sigmoid(x) y = Mul(x, s)", [-INF], [0]),
        ("y = ReduceMax(x)", [1, NAN], [NAN]),
        ("y = ReduceMin(x)", [1, NAN], [NAN]),
        ("q = QuantizeLinear(x, one, code) y = DequantizeLinear(q, one)", [NAN, INF, -INF], [7, 255, 0]),
        ("y = LayerNormalization(x, ones)", [1e20, 0], [1, -1]),
        ("y = RMSNormalization(x, ones)", [1e20, -1e20], [1, -1]),
        ("h = Cast<to = 10>(x) s = Abs(h) y = Cast<to = 1>(s)", [1e5, 2049], [INF, 2048]),
    ],
)
def test_deliberate_difference(text, x, expected):
    model = parse(f"(float[] x) => (float[] y) {{ {text} }}", 23, one=1.0, ones=np.ones(2, "f"), code=np.uint8(7))
    assert_close(with_plugin(model).run(None, {"x": np.float32(x)}), [np.float32(expected)])
