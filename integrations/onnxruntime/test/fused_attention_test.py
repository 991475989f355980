"""Attention and rotary embedding as single nodes, against the CPU provider's kernels."""

import numpy as np
import onnxruntime as ort
import pytest
from exports import model_of
from harness import assert_close, check, claimed, left, normal, outcome, stock, with_plugin

DTYPES = [np.float32, np.float16]
IS_OLD = ort.__version__.startswith("1.24.")  # It departs from ONNX where docs/onnxruntime.md says.
PRESENT = ["y", "present_k", "present_v"]


def tensors(dtype=np.float32, **shapes):
    return {name: normal(*shape, dtype=dtype, seed=seed) for seed, (name, shape) in enumerate(shapes.items())}


def one_node(op, attributes, order, feeds, outputs=("y",), opset=23):
    """The node has those of the inputs in `order` that are fed."""
    inputs = ", ".join(name if name in feeds else '""' for name in order.split())
    text = f"{', '.join(outputs)} = {op}{f'<{attributes}>' if attributes else ''}({inputs})"
    return model_of(text, feeds, outputs, opset)


def check_claimed(model, *feed_sets):
    assert left(check(model, *feed_sets)) == []


# ---- ONNX's Attention, of which onnx_nodes_test.py has many more cases ----


def attention(attributes, feeds, outputs=("y",), opset=23):
    order = "q k v mask past_k past_v" + " counts" * (opset > 23)
    return one_node("Attention", attributes, order, feeds, outputs, opset)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("new", "past"), [(1, 0), (5, 0), (1, 6), (3, 6), (1, 3000), (2, 3000)])
@pytest.mark.parametrize("causal", [0, 1])
def test_attention_with_a_cache(causal, new, past, dtype):
    feeds = tensors(dtype, q=(2, new, 64), k=(2, new, 32), v=(2, new, 16), mask=(2, 1, new, past + new))
    feeds |= tensors(dtype, past_k=(2, 2, past, 16), past_v=(2, 2, past, 8))
    check_claimed(attention(f"q_num_heads = 4, kv_num_heads = 2, is_causal = {causal}", feeds, PRESENT), feeds)


@pytest.mark.parametrize("hidden", [False, -np.inf, np.finfo(np.float32).min])
def test_attention_gives_zeros_for_a_hidden_row(hidden):
    mask = np.ones((2, 3), bool) if hidden is False else np.zeros((2, 3), np.float32)
    mask[0] = hidden
    feeds = tensors(q=(1, 1, 2, 4), k=(1, 1, 3, 4), v=(1, 1, 3, 4)) | {"mask": mask}
    model = attention("", feeds)
    (actual,), (expected,) = with_plugin(model).run(None, feeds), stock(model).run(None, feeds)
    if IS_OLD:
        expected[0, 0, 0] = 0
    assert not actual[0, 0, 0].any()
    assert_close([actual], [expected])


@pytest.mark.skipif(IS_OLD, reason="the runtime lacks these, or departs from ONNX")
@pytest.mark.parametrize("attributes", ["softcap = 2.0", "left_window_size = 2", "left_window_size = 0"])
@pytest.mark.parametrize("counts", [[9, 9, 9], [9, 4, 4], [1, 2, 3]])
def test_causal_attention_with_counts_of_keys(attributes, counts):
    feeds = tensors(q=(3, 4, 3, 8), k=(3, 2, 9, 8), v=(3, 2, 9, 8)) | {"counts": np.array(counts)}
    check_claimed(attention(f"is_causal = 1, {attributes}", feeds, opset=25), feeds)


# ---- RotaryEmbedding ----


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(2, 3, 64), (2, 4, 3, 16)])
@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("turned", [0, 8])
@pytest.mark.parametrize("form", ["onnx", "onnx without positions", "runtime", "runtime from one position"])
def test_rotary_embedding(form, turned, interleaved, shape, dtype):
    table = ((2, 3) if "without" in form else (9,)) + ((turned or 16) // 2,)
    feeds = tensors(dtype, x=shape, cos=table, sin=table)
    if "without" not in form:
        feeds["at"] = np.array([4] if "one" in form else [[2, 3, 4], [8, 0, 1]])
    op, order = ("RotaryEmbedding", "x cos sin at")
    if "runtime" in form:
        op, order = ("com.microsoft.RotaryEmbedding", "x at cos sin")
    attributes = f"num_heads = 4, interleaved = {interleaved}, rotary_embedding_dim = {turned}"
    model = one_node(op, attributes, order, feeds)
    assert left(session := with_plugin(model)) == []
    assert_close(session.run(None, feeds), stock(model).run(None, feeds), 1e-2 if dtype == np.float16 else None)


# ---- MultiHeadAttention ----


def multi_head(attributes, feeds, outputs=("y",)):
    order = "q k v bias padding mask past_k past_v"
    return one_node("com.microsoft.MultiHeadAttention", f"num_heads = 4, {attributes}", order, feeds, outputs)


@pytest.mark.parametrize("attributes", ["scale = 0.0", "scale = 0.3, unidirectional = 1", "mask_filter_value = -2.0"])
@pytest.mark.parametrize("extras", ["", "bias", "padding", "counts", "mask", "past", "bias padding mask past"])
@pytest.mark.parametrize("new", [1, 5])
def test_multi_head_attention(new, extras, attributes):
    keys = new + 6 * ("past" in extras)
    optional = tensors(bias=(96,), mask=(1, 4, new, keys)) | {"padding": np.int32(normal(2, keys) > -0.5)}
    feeds = tensors(q=(2, new, 32), k=(2, new, 32), v=(2, new, 32))
    feeds |= {name: value for name, value in optional.items() if name in extras}
    if "counts" in extras:
        feeds["padding"] = np.int32([keys, 1])
    if "past" in extras:
        feeds |= tensors(past_k=(2, 4, 6, 8), past_v=(2, 4, 6, 8))
    model = multi_head(attributes, feeds, PRESENT)
    assert left(session := with_plugin(model)) == []
    # A row that is all padding has its scores rounded to the last digit of -10000.
    assert_close(session.run(None, feeds), stock(model).run(None, feeds), 3e-3 if "padding" in extras else None)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("k", "v", "bias"), [((2, 7, 32), (2, 7, 16), 80), ((2, 4, 7, 8), (2, 4, 7, 8), 96)])
def test_multi_head_cross_attention(k, v, bias, dtype):
    feeds = tensors(dtype, q=(2, 3, 32), k=k, v=v, bias=(bias,))
    for more in ({}, {"padding": np.int32([7, 2])}, {"padding": np.int32(np.tri(2, 7, 3))}):
        check_claimed(multi_head("scale = 0.2", feeds | more), feeds | more)


def test_causal_multi_head_attention_with_more_keys_than_queries(handed_back):
    feeds = tensors(q=(1, 2, 32), k=(1, 4, 32), v=(1, 4, 32))
    check(multi_head("unidirectional = 1", feeds), feeds)
    assert handed_back() == ["causal queries and their keys differ in number"]


# ---- GroupQueryAttention ----


def group_query(attributes, feeds):
    order = "q k v past_k past_v last longest cos sin positions mask sinks"
    attributes = f"num_heads = 4, kv_num_heads = 2, do_rotary = {int('cos' in feeds)}, {attributes}"
    return one_node("com.microsoft.GroupQueryAttention", attributes, order, feeds, PRESENT)


def group_query_feeds(new, lengths, room, extras="", dtype=np.float32):
    batch, longest = len(lengths), max(lengths)
    shapes = {"q": (batch, new, 256)}
    if "packed" not in extras:
        shapes = {"q": (batch, new, 128)} | dict.fromkeys("kv", (batch, new, 64))
    shapes |= dict.fromkeys(["past_k", "past_v"], (batch, 2, room, 32))
    shapes |= {name: shape for name, shape in [("mask", (batch, 1, new, longest)), ("sinks", (4,))] if name in extras}
    feeds = tensors(dtype, **shapes) | {"last": np.int32(lengths) - 1, "longest": np.array(longest, np.int32)}
    if "rotary" in extras:
        angles = normal(longest + 9, 8 if "partial" in extras else 16)
        feeds |= {"cos": np.cos(angles).astype(dtype), "sin": np.sin(angles).astype(dtype)}
    if "positions" in extras:
        feeds["positions"] = np.arange(batch * new).reshape(batch, new) * 2 % 7 + 1
    return feeds


# The new tokens, each entry's length with them, and the room in the past cache.
STEPS = [(1, [1], 0), (5, [5, 5], 0), (5, [5], 9), (1, [7], 6), (1, [7, 3, 3], 9), (3, [8], 5), (1, [1500], 1499)]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("attributes", "extras"),
    [
        ("scale = 0.125, local_window_size = -1, softcap = 0.0", "packed rotary"),  # As onnxruntime-genai has it.
        ("scale = 0.0", ""),
        ("local_window_size = 3", "packed"),
        ("local_window_size = 700", "sinks"),
        ("softcap = 1.5", "mask"),
        ("smooth_softmax = 1", ""),
        ("rotary_interleaved = 1", "partial rotary"),
        ("rotary_interleaved = 0", "partial rotary positions"),
    ],
)
def test_group_query_attention(attributes, extras, dtype):
    feed_sets = [group_query_feeds(*step, extras, dtype) for step in STEPS]
    check_claimed(group_query(attributes, feed_sets[0]), *feed_sets)


def test_group_query_lengths_as_a_column():
    feeds = group_query_feeds(1, [7, 3], 6) | {"last": np.int32([[6], [2]])}
    check_claimed(group_query("scale = 0.0", feeds), feeds)


def test_group_query_prompts_padded_on_the_right():
    feeds = group_query_feeds(5, [5, 2], 0, "packed rotary")
    model = group_query("scale = 0.0", feeds)
    actual, expected = with_plugin(model).run(None, feeds), stock(model).run(None, feeds)
    if IS_OLD:
        expected[0][1, 2:] = actual[0][1, 2:]
    assert_close(actual, expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_group_query_cache_bound_onto_itself(dtype):
    steps = [group_query_feeds(*step, 12, "packed rotary", dtype) for step in [(4, [4]), (1, [5]), (3, [8]), (1, [9])]]
    model, results = group_query("local_window_size = 6", steps[0]), []
    for session in (with_plugin(model, "faster"), stock(model)):
        caches = {name: steps[0][f"past_{name}"].copy() for name in "kv"}
        results.append(list(caches.values()))
        for feeds in steps:
            binding = session.io_binding()
            for name, value in feeds.items():
                binding.bind_cpu_input(name, value)
            binding.bind_output("y")
            for name, cache in caches.items():
                binding.bind_input(f"past_{name}", "cpu", 0, dtype, cache.shape, cache.ctypes.data)
                binding.bind_output(f"present_{name}", "cpu", 0, dtype, cache.shape, cache.ctypes.data)
            session.run_with_iobinding(binding)
            results[-1].append(binding.copy_outputs_to_cpu()[0])
    assert_close(*results)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"past_v": normal(1, 2, 5, 32)}, "does not suit the new keys"),
        ({"q": normal(1, 1, 32)}, "do not suit the queries"),
        ({"cos": normal(3, 16), "sin": normal(3, 16)}, "tables do not suit"),
    ],
)
def test_group_query_inputs_that_the_runtime_refuses(changes, reason, handed_back):
    feeds = group_query_feeds(1, [7], 6, "packed rotary") | changes
    model = group_query("scale = 0.0", feeds)
    assert outcome(with_plugin(model), feeds) is outcome(stock(model), feeds) is None
    assert reason in handed_back()[0]


def test_other_forms_stay_with_the_runtime():
    feeds = group_query_feeds(1, [7], 6)
    assert claimed(with_plugin(group_query("local_window_size = 0", feeds))) == []
    feeds = tensors(q=(1, 1, 2, 4), k=(1, 1, 3, 4), v=(1, 1, 3, 4))
    assert claimed(check(attention("", feeds, [*PRESENT, "scores"]), feeds)) == []
