"""Shapes that a model declares wrongly, and shapes that an operator does not take although they broadcast."""

import itertools

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from harness import assert_close, check, left, normal, outcome, parse, stock, with_plugin
from packaging.version import Version

CONSTANTS = {"one": [1], "minus_one": [-1], "mixed": [1, -2], "start": [0], "cut": [2], "end": [4], "sizes": [2, 2]}
CONSTANTS |= {"epsilon": 0.1, "root2": 2**0.5, "unit": 1.0, "half": np.float32([[0.5]])}


def rotary(halves, axis):
    return f"{halves} n = Neg(high) r = Concat<axis = {axis}>(n, low) a = Mul(x, x) b = Mul(r, x) y = Add(a, b)"


def stale(text, declared):
    """The model says that x has the declared shape, which nothing checks, as x is no input."""
    model = parse(f"(float[] i) => (float[] y) {{ x = Sin(i) {text} }}", **CONSTANTS)
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, declared))
    return model


@pytest.mark.parametrize(
    "text",
    [
        "y = Softmax<axis = 1>(x)",
        "y = LogSoftmax<axis = 1>(x)",
        "y = ReduceSum(x, one)",
        "y = LayerNormalization<axis = 1>(x, i)",
        "s = Mul(x, x) v = ReduceMean(s, one) e = Add(v, epsilon) r = Sqrt(e) y = Div(x, r)",
        "m = ReduceMean(x, one) d = Sub(x, m) s = Mul(d, d) v = ReduceMean(s, minus_one) e = Add(v, epsilon)"
        " r = Sqrt(e) y = Div(d, r)",
    ],
)
def test_an_axis_counts_in_the_real_rank(text):
    assert left(check(stale(text, [None, None]), {"i": normal(2, 2, 2)}, {"i": normal(3, 4)})) == []


def test_axes_that_are_neighbours_only_in_the_declared_rank():
    check(stale("y = ReduceSum(x, mixed)", [None] * 4), {"i": normal(2, 3, 4, 5, 6)})


@pytest.mark.parametrize(
    "text, shape",
    [
        (rotary("low, high = Split<axis = 1, num_outputs = 2>(x)", 1), (2, 4, 4)),
        (rotary("low = Slice(x, start, cut, one) high = Slice(x, cut, end, one)", 1), (2, 4, 4)),
        (rotary("low = Slice(x, start, cut, minus_one) high = Slice(x, cut, end, minus_one)", -1), (2, 6)),
        (rotary("low, high = Split<axis = -1>(x, sizes)", -1), (2, 6)),
        ("d = Div(x, root2) e = Erf(d) p = Add(e, unit) m = Mul(x, p) y = Mul(m, half)", (4,)),
    ],
)
def test_a_pattern_that_only_holds_for_the_declared_shape(text, shape, handed_back):
    model, feeds = stale(text, [None, 4]), {"i": normal(*shape)}
    session = check(model, {"i": normal(3, 4)})
    assert (left(session), handed_back()) == ([], [])
    assert_same_outcome(session, stock(model), feeds)
    assert len(handed_back()) == 1


def assert_same_outcome(ours, theirs, feeds):
    actual, expected = outcome(ours, feeds), outcome(theirs, feeds)
    assert (actual is None) == (expected is None), {name: array.shape for name, array in feeds.items()}
    assert_close(actual or [], expected or [], 1e-4)


SHAPES = [(), (1,), (3,), (0,), (3, 1), (1, 3), (3, 3), (0, 3), (3, 0), (1, 3, 3), (3, 1, 3), (3, 3, 3), (1, 3, 3, 3)]


@pytest.mark.parametrize(
    "opset, text",
    [
        (7, "y = Sum(x, w)"),
        (7, "y = Max(x, w)"),
        (11, "y = Softmax<axis = 0>(x)"),
        (11, "a = Add(x, w) y = LogSoftmax(a)"),
        (13, rotary("low, high = Split<axis = -1>(x)", -1)),
        (20, rotary("low, high = Split<axis = -1, num_outputs = 2>(x)", -1)),
        (20, "y = Softmax<axis = 2>(x)"),
        (20, "y = PRelu(x, w)"),
        (20, "y = Neg(x) unread = Add(x, w)"),
        (20, "a = Add(x, w) y = ReduceMax(a)"),
        (20, "a = Add(x, w) y = ReduceMean<keepdims = 0>(a, one)"),
        (20, "y = LayerNormalization(x, w)"),
        (20, "y = LayerNormalization<axis = 0>(x, w, w)"),
        (20, "n, m, d = LayerNormalization<axis = 1>(x, w) y = Add(m, d)"),
        (23, "y = RMSNormalization(x, w)"),
        (20, "y = SimplifiedLayerNormalization(x, w)"),
        (20, "y = InstanceNormalization(x, w, w)"),
        (20, "y = com.microsoft.BiasGelu(x, w)"),
        (20, "y = com.microsoft.FastGelu(x, w)"),
        (20, "y = com.microsoft.FastGelu(x)"),
        (20, "y = com.microsoft.SkipLayerNormalization(x, w, three)"),
        (20, "y = com.microsoft.SkipSimplifiedLayerNormalization(x, x, three, w)"),
    ],
)
def test_any_two_shapes_give_the_result_or_the_error_of_the_runtime(opset, text, handed_back):
    model = parse(f"(float[] x, float[] w) => (float[] y) {{ {text} }}", opset, one=[1], three=normal(3))
    ours, theirs = with_plugin(model), stock(model)
    assert left(ours) == []
    crashes_runtime = "com.microsoft" in text and Version(ort.__version__) < Version("1.32")  # Without any columns.
    x_shapes = [shape for shape in SHAPES if not crashes_runtime or shape[-1:] > (0,)]
    for x, w in itertools.product(x_shapes, SHAPES if "w)" in text or "w," in text else [()]):
        assert_same_outcome(ours, theirs, {"x": normal(*x), "w": normal(*w, seed=1)})
    handed_back()
