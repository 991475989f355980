"""Attention that is spelt out in small nodes. conftest.py fails any test whose group is handed back unexpectedly."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime as ort
import pytest
from exports import DECODERS, ENCODERS, decoder, decoder_feeds, encoder, encoder_feeds, model_of
from harness import assert_close, check, claimed, executed, left, normal, outcome, parse, stock, with_plugin

DTYPES = [np.float32, np.float16]
LONG = 2500  # So many keys are copied and attended to in several stretches.

# The batch, the new tokens, the cached ones, and the padding on the left.
STEPS = [(1, 1, 0, 0), (1, 70, 0, 0), (1, 1, 70, 0), (2, 3, 4, 2), (3, 1, 9, 5), (2, 1, LONG, 1700), (1, 3, LONG, 0)]


def assert_attention_is_claimed(session):
    assert len([group for group in claimed(session) if {"MatMul", "Attention"} & set(group)]) == 1
    assert not {"MatMul", "Softmax", "Attention", "RotaryEmbedding", "Transpose", "Expand"} & set(left(session))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("form", DECODERS)
def test_decoder(form, dtype, threads):
    model = decoder(form, dtype)
    ours, theirs = with_plugin(model, "faster", threads), stock(model)
    assert_attention_is_claimed(ours)
    for batch, new, past, padding in STEPS:
        feeds = decoder_feeds(batch, new, past, DECODERS[form][1], dtype, padding)
        assert_close(ours.run(None, feeds), theirs.run(None, feeds))


@pytest.mark.parametrize("form", ["sdpa", "optimum", "eager"])
@pytest.mark.parametrize(("new", "past", "padding"), [(6, 0, 4), (2, LONG, LONG + 1)])
def test_rows_that_padding_hides_entirely(form, new, past, padding):
    check(decoder(form), decoder_feeds(2, new, past, DECODERS[form][1], padding=padding), claim="faster")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("form", ENCODERS)
def test_encoder(form, dtype):
    feed_sets = [encoder_feeds(*sizes, dtype) for sizes in [(1, 1, 1), (1, 70, 70), (3, 5, 9), (2, 1, 6)]]
    assert_attention_is_claimed(check(encoder(form, dtype), *feed_sets, claim="faster"))


def test_one_session_on_many_threads():
    model = decoder("sdpa")
    ours, theirs = with_plugin(model, "faster", threads=2), stock(model)
    feed_sets = [decoder_feeds(1 + i % 2, 1 + i % 3, 150 * i, bool) for i in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for feeds, actual in zip(feed_sets, pool.map(lambda feeds: ours.run(None, feeds), feed_sets), strict=True):
            assert_close(actual, theirs.run(None, feeds))


def test_present_bound_onto_the_start_of_past():
    model, feeds = decoder("eager"), decoder_feeds(2, 1, 5, float)
    expected = stock(model).run(None, feeds)
    session, memory = with_plugin(model), np.zeros_like(expected[1])
    memory.flat[: feeds["past_k"].size] = feeds["past_k"].flat
    binding = session.io_binding()
    for name, value in feeds.items():
        binding.bind_cpu_input(name, value)
    binding.bind_input("past_k", "cpu", 0, np.float32, feeds["past_k"].shape, memory.ctypes.data)
    binding.bind_output("y")
    binding.bind_ortvalue_output("present_k", ort.OrtValue.ortvalue_from_numpy(memory))
    binding.bind_output("present_v")
    session.run_with_iobinding(binding)
    assert_close(binding.copy_outputs_to_cpu(), expected)


# ---- The core by itself ----

CORE = "s = MatMul(q, k) {} p = Softmax(t) y = MatMul(p, v)"


def core(between="t = Identity(s)", text=None, outputs="float[] y", **constants):
    inputs = "float[] q, float[] k, float[] v, float[] m"
    return parse(f"({inputs}) => ({outputs}) {{ {text or CORE.format(between)} }}", **constants)


def core_feeds(q=(2, 3, 5, 8), k=(2, 3, 8, 7), v=(2, 3, 7, 4), m=(5, 7)):
    return {name: normal(*shape, seed=ord(name)) for name, shape in zip("qkvm", (q, k, v, m), strict=True)}


@pytest.mark.parametrize(
    "between",
    [
        "t = Mul(minus, s)",
        "a = Add(m, s) t = Div(a, minus)",
        "a = Sub(s, m) b = Mul(a, two) t = Add(b, m)",
        "a = Mul(s, minus) b = Tanh(a) t = Mul(b, minus)",
        "a = Tanh(s) t = Add(a, m)",
        "c = Less(m, minus) t = Where(c, lowest, s)",
        "c = Less(m, m) a = Add(s, m) t = Where(c, a, lowest)",
        "c = Less(m, minus) a = Where(c, lowest, s) t = Add(a, m)",
    ],
)
def test_whatever_stands_before_the_softmax(between):
    model = core(between, minus=-0.5, two=2.0, lowest=float(np.finfo(np.float32).min))
    assert_attention_is_claimed(check(model, core_feeds(), claim="faster"))


def test_rows_that_a_condition_zeroes():
    text = """s = MatMul(q, k) p = Softmax(s) z = Where(rows, zero, p) y = MatMul(z, v)"""
    model = core(text=text, rows=normal(3, 5, 1) > 0, zero=0.0)
    assert_attention_is_claimed(check(model, core_feeds(), claim="faster"))


@pytest.mark.parametrize(
    "shapes",
    [
        ((5, 8), (8, 7), (7, 4), ()),
        ((6, 5, 8), (8, 7), (1, 7, 4), (6, 1, 1)),
        ((2, 1, 5, 8), (3, 8, 7), (2, 1, 7, 4), (3, 1, 7)),
        ((2, 3, 2, 5, 8), (2, 3, 1, 8, 7), (2, 3, 1, 7, 4), (2, 1, 2, 5, 7)),
        ((1, 1, 1), (1, 1, 1), (1, 1, 1), (1,)),
        ((2, 512), (512, 3), (3, 512), (3,)),
    ],
)
def test_any_broadcasting(shapes):
    feeds = core_feeds(*shapes)
    check(core("t = Add(s, m)"), feeds | {"q": feeds["q"] / 8})


@pytest.mark.parametrize(
    ("shapes", "reason"),
    [
        (((8,), (8, 7), (7, 4), (7,)), "has a vector for a matrix"),
        (((5, 8), (8, 7), (7,), (7,)), "has a vector for a matrix"),
        (((5, 8), (8, 7), (7, 4), (3, 5, 7)), "larger than what it should broadcast to"),
        (((5, 8), (8, 7), (3, 7, 4), (7,)), "values do not suit"),
        (((0, 8), (8, 7), (7, 4), (7,)), "empty tensor"),
        (((5, 8), (8, 0), (0, 4), (1,)), "empty tensor"),
        (((5, 8), (8, 7), (7, 513), (7,)), "more than 512"),
        (((5, 8), (9, 7), (7, 4), (7,)), "differ in size"),
        (((5, 8), (8, 7), (6, 4), (7,)), "values do not suit"),
        (((5, 8), (8, 7), (7, 4), (6,)), "do not broadcast"),
    ],
)
def test_shapes_that_are_not_attention(shapes, reason, handed_back):
    model, feeds = core("t = Add(s, m)"), core_feeds(*shapes)
    session = with_plugin(model)
    actual, expected = outcome(session, feeds), outcome(stock(model), feeds)
    assert (actual is None) == (expected is None)
    assert_close(actual or [], expected or [])
    assert reason in handed_back()[0]
    assert_close(session.run(None, core_feeds()), stock(model).run(None, core_feeds()))


@pytest.mark.parametrize(
    "model",
    [
        core(outputs="float[] y, float[] p"),
        core("t = Mul(s, m)"),
        core("a = Add(s, m) t = Tanh(a)"),
        core("c = Less(m, low) t = Where(c, low, s)", low=-1.0),
        core(text="s = MatMul(q, k) p = Softmax<axis = -2>(s) y = MatMul(p, v)"),
        core(text="s = MatMul(q, w) p = Softmax(s) y = MatMul(p, v)", w=normal(8, 7)),
        core("a = Shape(s) b = ConstantOfShape(a) t = Add(s, b)"),
    ],
)
def test_near_misses_stay_with_the_runtime(model):
    assert left(check(model, core_feeds(), claim="faster")).count("MatMul") == 2


def test_a_node_of_the_runtime_between_two_members():
    text = """j = Transpose<perm = [0, 1, 3, 2]>(k) l = Transpose<perm = [0, 1, 3, 2]>(j) r = Reshape(l, same)
        a = Shape(r) n = Gather(a, last) c = Range(zero, n, one) b = Cast<to = 1>(c)
        s = MatMul(q, r) t = Add(s, b) p = Softmax(t) y = MatMul(p, v)"""
    session = check(core(text=text, same=[0, 0, 0, -1], last=-1, zero=0, one=1), core_feeds())
    assert "MatMul" not in left(session) and "Range" in left(session)


def test_a_mask_that_is_computed_from_the_shape_of_the_scores():
    text = """s = MatMul(q, k) shape = Shape(s) e = Expand(m, shape) same = Equal(e, one) other = Not(same)
        c = Cast<to = 1>(other) d = Sub(c, e) t = Add(s, d) p = Softmax(t) y = MatMul(p, v)"""
    feeds = core_feeds() | {"m": np.float32([1, 0, 1, 1, 2, 0, 1])}
    assert left(check(core(text=text, one=1.0), feeds, claim="faster")) == []


def test_f16_that_the_runtime_keeps_in_f32_stays_with_it():
    feeds = {name: value.astype(np.float16) for name, value in core_feeds().items()}
    feeds |= {"q": feeds["q"] * 10000, "k": feeds["k"] / 1000}
    text = "big = Mul(q, ten) r = Add(big, big) s = MatMul(r, k) t = Div(s, many) p = Softmax(t) y = MatMul(p, v)"
    model = model_of(text, feeds, ["y"], ten=np.float16(10), many=np.float16(1000))
    assert claimed(check(model, feeds, claim="faster")) == []


def test_a_quantized_projection_keeps_its_fusion():
    text = """c, s, z = DynamicQuantizeLinear(x) i = MatMulInteger(c, w, z) f = Cast<to = 1>(i) both = Mul(s, step)
        q = Mul(f, both) scores = MatMul(q, k) p = Softmax(scores) y = MatMul(p, v)"""
    feeds = {"x": normal(5, 8), "k": normal(8, 7), "v": normal(7, 4)}
    model = model_of(text, feeds, ["y"], w=np.ones((8, 8), np.int8), step=0.1)
    assert executed(model, feeds, "faster") == {"DynamicQuantizeMatMul": 1, "Lanewise": 1}


def test_nan_in_a_hidden_key_or_value_stays_hidden():
    model, feeds = core("t = Add(s, m)"), core_feeds() | {"m": np.array([0] * 6 + [-np.inf], np.float32)}
    expected = stock(model).run(None, feeds)
    feeds["k"][..., 6] = feeds["v"][..., 6, :] = np.nan
    assert_close(with_plugin(model).run(None, feeds), expected)
