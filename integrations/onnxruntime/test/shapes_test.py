"""What only shows when a model runs: ranks, empty tensors, bad shapes and threads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime as ort
import pytest
from harness import assert_close, check, claimed, left, normal, parse, session_options, start, stock, with_plugin


def masked_softmax(axis=-1, opset=20):
    return parse(f"(float[] x, float[] m) => (float[] y) {{ a = Add(x, m) y = Softmax<axis = {axis}>(a) }}", opset)


def feeds(x_shape, mask_shape):
    return {"x": normal(*x_shape), "m": normal(*mask_shape, seed=1)}


@pytest.mark.parametrize("opset", [11, 13])
@pytest.mark.parametrize("axis", [0, 1, 2, -1, -2, -3])
def test_any_axis_at_any_rank(axis, opset):
    shapes = [((2, 3, 4), (4,)), ((2, 1, 4, 5), (3, 1, 1)), ((1, 1, 1), ()), ((2, 1) * 5, (1, 2) * 5), ((3, 2, 9), ())]
    assert left(check(masked_softmax(axis, opset), *(feeds(*pair) for pair in shapes))) == []


@pytest.mark.parametrize("shape", [(0, 4), (4, 0), (2, 0, 3), (0,)])
def test_empty_tensors(shape):
    check(masked_softmax(), feeds(shape, ()), feeds((2, 4), (4,)), feeds(shape, shape))


@pytest.mark.parametrize("keepdims", [0, 1])
@pytest.mark.parametrize("op", ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2"])
def test_reductions_also_of_nothing(op, keepdims):
    text = f"n = Neg(x) r = {op}<keepdims = {keepdims}>(n, axes) y = Add(r, m)"
    model = parse(f"(float[] x, float[] m) => (float[] y) {{ {text} }}", axes=[1])
    shapes = [(3, 0), (3, 5), (3, 1), (0, 2, 3), (2, 0, 3), (2, 4, 1)]
    assert left(check(model, *(feeds(shape, (3,)) for shape in shapes))) == []


@pytest.mark.parametrize(
    "node", ["Softmax<axis = 1>", "LogSoftmax", 'Gelu<approximate = "tanh">', "com.microsoft.Gelu"]
)
@pytest.mark.parametrize("kept", ["", ", float[] p"])
def test_a_node_alone_spoils_no_input_that_is_still_needed(node, kept):
    text = f"p = MatMul(x, x) s = {node}(p) y = MatMul(s, x) z = {node}(x)"
    model = parse(f"(float[n, 9, 9] x) => (float[] y, float[] z{kept}) {{ {text} }}")
    assert left(check(model, {"x": normal(3, 9, 9) / 3}, {"x": normal(0, 9, 9)})) == ["MatMul", "MatMul"]


def test_scalars():
    model = parse("(float x) => (float[] y, float[] z) { y = ReduceSum(x) z = Add(y, one) }", one=np.ones((1, 1), "f"))
    assert left(check(model, {"x": normal()})) == []


def test_outputs_of_different_shapes():
    text = "s = Tanh(m) a = Add(x, s) r = ReduceMax(a, axes) y = Sub(a, r)"
    model = parse(f"(float[] x, float[] m) => (float[] s, float[] r, float[] y) {{ {text} }}", axes=[-1])
    assert len(claimed(check(model, feeds((6, 9), (9,)), feeds((6, 1), (2, 1, 9)), feeds((9,), (9,))))) == 1


def test_bad_shapes_get_the_error_of_the_runtime_and_the_session_lives_on(handed_back):
    model = masked_softmax(axis=2)
    session = with_plugin(model)
    with pytest.raises(Exception, match="running Add node.*broadcast"):
        session.run(None, feeds((2, 3, 4), (5,)))
    with pytest.raises(Exception, match="running Softmax node.*axis"):
        session.run(None, feeds((3, 4), (4,)))
    assert handed_back() == ["the shapes [2, 3, 4] and [5] do not broadcast"]
    good = feeds((2, 3, 4), (4,))
    assert_close(session.run(None, good), stock(model).run(None, good))


def test_a_graph_as_it_was_written():
    """Without the runtime's optimisations, there are nodes that only read constants, and nodes that nothing reads."""
    text = """k = Add(two, two) y = Exp(k) z = Mul(x, k) t = Transpose(x) unread = Tanh(t) also_unread = Neg(z)
        f = local.Twice(x) w = Erf(f) }
        <domain: "local", opset_import: ["": 20]> Twice (a) => (b) { b = Add(a, a)"""
    model = parse(f"(float[?] x) => (float y, float[?] z, float[?] w) {{ {text} }}", two=2.0)
    model.opset_import.add(domain="local", version=1)
    options = session_options("all")
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session, inputs = start(model, options), {"x": normal(9)}
    assert_close(session.run(None, inputs), stock(model).run(None, inputs))
    assert left(session) == ["Transpose"]


def test_many_threads_on_one_session_get_the_bits_of_one():
    model = masked_softmax()
    inputs = [feeds((rows, 1000 + rows), (1000 + rows,)) for rows in (1, 2, 30, 400, 700)]
    alone, shared = with_plugin(model), with_plugin(model, threads=3)
    expected = [alone.run(None, one)[0] for one in inputs]
    assert_close(expected, [stock(model).run(None, one)[0] for one in inputs])
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda i: np.array_equal(shared.run(None, inputs[i % 5])[0], expected[i % 5]), range(200)))
