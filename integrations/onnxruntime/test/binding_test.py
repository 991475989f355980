"""Outputs that IO binding lays on inputs, or on each other."""

import numpy as np
import pytest
from harness import assert_close, left, normal, parse, stock, with_plugin

ROTARY = """low, high = Split<axis = -1, num_outputs = 2>(x) n = Neg(high) r = Concat<axis = -1>(n, low)
    a = Mul(x, cos) b = Mul(r, sin) y = Add(a, b)"""


def run_bound(session, inputs, outputs):
    binding = session.io_binding()
    for bind, arrays in ((binding.bind_input, inputs), (binding.bind_output, outputs)):
        for name, array in arrays.items():
            bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    session.run_with_iobinding(binding)


def test_rotary_in_place():
    session = with_plugin(parse(f"(float[4] x) => (float[4] y) {{ {ROTARY} }}", cos=3.0, sin=2.0), "faster")
    x = np.float32([1, 2, 3, 4])
    run_bound(session, {"x": x}, {"y": x})
    assert (x.tolist(), left(session)) == ([-3, -2, 11, 16], [])


GROUPS = {
    "one loop": "t = Tanh(x) y = Add(t, x)",
    "a node alone": "y = Softmax<axis = 0>(x)",
    "two loops": "s = Softmax<axis = 0>(x) y = Softmax<axis = 1>(s) t = Add(y, x) z = Softmax<axis = 0>(t)",
    "a smaller output first": "y = ReduceMax(x, first) s = Softmax(x) z = Add(s, y)",
    "a smaller output in one loop": "y = ReduceMax(x, last) z = Sub(x, y)",
    "a narrower type": "t = Tanh(x) y = Cast<to = 10>(t)",
    "rotary": ROTARY,
}


@pytest.mark.parametrize("shift", [0, 2, -2])
@pytest.mark.parametrize("name", GROUPS)
def test_an_output_anywhere_on_the_input(name, shift):
    outputs = ("float16[] y" if "Cast" in GROUPS[name] else "float[] y") + ", float[] z" * ("z =" in GROUPS[name])
    model = parse(f"(float[] x) => ({outputs}) {{ {GROUPS[name]} }}", first=[0], last=[-1], cos=3.0, sin=2.0)
    memory = normal(70 * 90 + 4)
    x = memory[2:-2].reshape(70, 90)
    expected = stock(model).run(None, {"x": x})
    y = memory[2 + shift :].view(expected[0].dtype)[: expected[0].size].reshape(expected[0].shape)
    results = [y, *map(np.empty_like, expected[1:])]
    run_bound(with_plugin(model), {"x": x}, dict(zip("yz", results, strict=False)))
    assert_close(results, expected)


def test_an_output_on_an_input_that_is_broadcast():
    memory, x = normal(50, 40), normal(50, 40, seed=1)
    expected = x + memory[0]
    session = with_plugin(parse("(float[] x, float[] row) => (float[] y) { y = Add(x, row) }"))
    run_bound(session, {"x": x, "row": memory[0]}, {"y": memory})
    assert_close([memory], [expected])


def test_the_later_of_two_outputs_in_one_place_wins():
    model = parse("(float[] x) => (float[] z, float[] y) { y = Neg(x) z = Exp(y) }")
    for session in (with_plugin(model), stock(model)):
        x = normal(100)
        run_bound(session, {"x": x}, {"y": x, "z": x})
        assert_close([x], [np.exp(-normal(100))])
