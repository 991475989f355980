"""The decomposed patterns, the runtime's fused forms and quantization, against the CPU provider."""

import numpy as np
import onnx
import pytest
from harness import check, claimed, left, normal, parse, session_options, start

NUMBERS = {"zero": 0, "half": 0.5, "one": 1, "two": 2, "three": 3, "root2": 2**0.5, "epsilon": 1e-3}
NUMBERS |= {"cubic": 0.044715, "slope": 0.7978845608}

LAYER_NORM = """m = ReduceMean(x, last) d = Sub(x, m) s = Pow(d, two) v = ReduceMean(s, last) e = Add(v, epsilon)
    r = Sqrt(e) n = Div(d, r) p = Mul(n, w) y = Add(p, b)"""

CHAINS = {
    "gelu": "d = Div(x, root2) e = Erf(d) p = Add(e, one) m = Mul(x, p) y = Mul(m, half)",
    "gelu_tanh": """c = Pow(x, three) k = Mul(c, cubic) s = Add(x, k) u = Mul(s, slope) t = Tanh(u) p = Add(t, one)
        h = Mul(x, half) y = Mul(h, p)""",
    "swiglu": "s = Sigmoid(x) g = Mul(x, s) y = Mul(g, z)",
    "layer_norm": LAYER_NORM,
    "layer_norm_with_its_mean_read": LAYER_NORM.replace("Add(p, b)", "Add(p, m)"),
    "layer_norm_of_columns": LAYER_NORM.replace("last", "middle"),
    "layer_norm_of_planes": LAYER_NORM.replace("last", "last_two"),
    "rms_norm": """s = Mul(x, x) v = ReduceMean(s, last) e = Add(epsilon, v) r = Sqrt(e) i = Reciprocal(r)
        n = Mul(x, i) y = Mul(w, n)""",
    "clip": "c = Clip(x, zero, half) d = Clip(z, one, half) y = Add(c, d)",
    "instance_norm": "y = InstanceNormalization(x, channel_scale, channel_shift)",
    "BiasGelu": "y = com.microsoft.BiasGelu(x, b)",
    "FastGelu": "y = com.microsoft.FastGelu(x, b)",
    "QuickGelu": "y = com.microsoft.QuickGelu(x)",
    "Gelu": "y = com.microsoft.Gelu(x)",
    "SimplifiedLayerNormalization": "y = SimplifiedLayerNormalization<epsilon = 0.001>(x, w)",
    "SkipLayerNormalization": 'n, "", "", s = com.microsoft.SkipLayerNormalization(x, z, w, b, w) y = Add(n, s)',
    "SkipSimplifiedLayerNormalization": "y = com.microsoft.SkipSimplifiedLayerNormalization(x, z, w, b)",
}


@pytest.mark.parametrize("element, dtype", [("float", np.float32), ("float16", np.float16)])
@pytest.mark.parametrize("name", CHAINS)
def test_chain_is_one_group(name, element, dtype):
    constants = {name: dtype(number) for name, number in NUMBERS.items()}
    constants |= {"last": [-1], "middle": [1], "last_two": [1, 2]}
    for seed, (vector, size) in enumerate({"w": 37, "b": 37, "channel_scale": 5, "channel_shift": 5}.items()):
        constants[vector] = normal(size, dtype=dtype, seed=seed)
    tensor = f"{element}[?, 5, 37]"
    model = parse(f"({tensor} x, {tensor} z) => ({tensor} y) {{ {CHAINS[name]} }}", **constants)
    feeds = [{"x": normal(n, 5, 37, dtype=dtype), "z": normal(n, 5, 37, dtype=dtype, seed=1)} for n in (1, 3)]
    session = check(model, *feeds, claim="faster")
    assert (len(claimed(session)), left(session)) == (1, [])


def test_guard_zeroes_every_row_that_is_nan():
    text = "a = Add(x, mask) s = Softmax(a) n = IsNaN(s) y = Where(n, zero, s)"
    mask = np.zeros((5, 19), np.float32)
    mask[0], mask[1, 3], mask[2, 18], mask[3, :9] = -np.inf, np.nan, np.inf, -np.inf
    feeds = {"x": normal(2, 5, 19), "mask": mask}
    session = check(parse(f"(float[] x, float[] mask) => (float[] y) {{ {text} }}", zero=0.0), feeds, claim="faster")
    assert left(session) == []
    np.testing.assert_allclose(session.run(None, feeds)[0].sum(-1), [[0, 0, 0, 1, 1]] * 2, atol=1e-6)


SLICES = "low = Slice(x, start, cut, last) high = Slice(x, cut, end, last)"


@pytest.mark.parametrize(
    "halves, widths", [(SLICES, [8, 11, 4, 3, 1]), ("low, high = Split<axis = -1, num_outputs = 2>(x)", [8, 11, 64])]
)
def test_rotary_of_any_width(halves, widths):
    text = f"{halves} n = Neg(high) r = Concat<axis = -1>(n, low) a = Mul(x, cos) b = Mul(r, sin) y = Add(a, b)"
    constants = {"start": [0], "cut": [4], "end": [2**63 - 1], "last": [-1]}
    model = parse(f"(float[] x, float[] cos, float[] sin) => (float[] y) {{ {text} }}", **constants)
    feeds = [{"x": normal(2, 3, 5, w), "cos": normal(5, w), "sin": normal(5, w, seed=1)} for w in widths]
    feeds.append({"x": normal(5, 8), "cos": normal(3, 1, 1), "sin": normal(8)})
    if halves == SLICES:
        feeds.append({"x": normal(5, 1), "cos": normal(5, 8), "sin": normal(8)})
    assert left(check(model, *feeds, claim="faster")) == []


@pytest.mark.parametrize("element, dtype", [("uint8", np.uint8), ("int8", np.int8)])
def test_quantization_is_exact(element, dtype):
    text = """a = DequantizeLinear(q, coarse, zero) s = Sub(a, x) p = QuantizeLinear(s, fine, other_zero)
        y = DequantizeLinear(p, coarse, zero)"""
    constants = {"coarse": 0.3, "fine": 0.2, "zero": dtype(5), "other_zero": dtype(100)}
    model = parse(f"({element}[] q, float[] x) => ({element}[] p, float[] y) {{ {text} }}", **constants)
    ties = np.arange(-400, 400, dtype=np.float32)[:, None] * np.float32(0.1)
    assert left(check(model, {"q": np.arange(256).astype(dtype), "x": ties})) == []


def test_softmax_between_codes_is_claimed():
    text = "a = DequantizeLinear(q, coarse, zero) s = Softmax(a) y = QuantizeLinear(s, fine, zero)"
    model = parse(f"(uint8[] q) => (uint8[] y) {{ {text} }}", coarse=0.05, fine=0.001, zero=np.uint8(0))
    assert left(check(model, {"q": np.arange(256, dtype=np.uint8).reshape(4, 64)}, claim="faster")) == []


def test_a_model_that_the_runtime_has_optimised_and_saved(tmp_path):
    text = f"""g = MatMul(i, m2) a = Add(g, b) h = Gelu(a) t = Sigmoid(h) u = Mul(h, t) k = MatMul(u, m2) x = Add(k, i)
        {LAYER_NORM}"""
    constants = {"two": 2.0, "epsilon": 1e-5, "last": [-1], "m2": normal(8, 8), "w": normal(8), "b": normal(8, seed=1)}
    model = parse(f"(float[batch, 3, 8] i) => (float[batch, 3, 8] y) {{ {text} }}", **constants)
    options = session_options(None)
    options.optimized_model_filepath = str(tmp_path / "saved.onnx")
    start(model, options)
    saved = onnx.load(options.optimized_model_filepath)
    assert "QuickGelu" in {node.op_type for node in saved.graph.node}
    assert left(check(saved, {"i": normal(2, 3, 8)}, claim="faster")) == ["MatMul", "MatMul"]


def test_casts_round_where_the_model_says():
    text = "f = Cast<to = 1>(i) s = Add(f, x) h = Cast<to = 10>(s) y = Cast<to = 1>(h) b = Cast<to = 9>(f)"
    model = parse(f"(int64[] i, float[] x) => (float16[] h, float[] y, bool[] b) {{ {text} }}")
    i, x = np.arange(-3000, 3000), normal(6000)
    session = check(model, claim="all")
    h, y, b = session.run(None, {"i": i, "x": x})
    assert left(session) == []
    np.testing.assert_array_equal(h, (i.astype(np.float32) + x).astype(np.float16))
    np.testing.assert_array_equal(y, h)
    np.testing.assert_array_equal(b, i != 0)
