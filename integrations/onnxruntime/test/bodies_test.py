"""Nodes inside the bodies of other nodes, and inside functions."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from harness import assert_close, check, claimed, left, normal, parse, session_options, stock
from packaging.version import Version

CLAIMS_IN_BODIES = Version(ort.__version__) >= Version("1.24.4")
BRANCHES = """If(c) <then_branch = yes () => (float[] p) { e = Mul(t, two) p = Sigmoid(e) },
    else_branch = no () => (float[] q) { e = Pow(t, two) q = Softmax(e) }>"""


def from_file(model, folder, claim="faster"):
    onnx.save(model, folder / "model.onnx")
    return ort.InferenceSession(folder / "model.onnx", session_options(claim), enable_fallback=False)


def branching(opset=20):
    text = f"t = Tanh(x) u = Add(t, x) b = {BRANCHES} y = Add(b, u)"
    return parse(f"(float[] x, bool c) => (float[] y) {{ {text} }}", opset, two=2.0)


def test_branches_read_claimed_values_and_constants_from_outside():
    session = check(branching(), *({"x": normal(3, 7), "c": np.array(c)} for c in (True, False)))
    assert ["Tanh"] in claimed(session)
    assert (left(session) == ["If"]) == CLAIMS_IN_BODIES


def test_branches_are_claimed_by_default_where_no_function_can_hold_them(tmp_path):
    for session in (from_file(branching(), tmp_path), check(branching(opset=16), claim="faster")):
        assert (left(session) == ["If"]) == CLAIMS_IN_BODIES


@pytest.mark.parametrize(
    "text",
    [
        """y = Loop(count, "", x) <body = b (int64 i, bool go, float[] two) => (bool on, float[] next) {
            on = Identity(go) m = Mul(x, two) next = Tanh(m) }>""",  # The body's input hides the constant.
        """y, z = Scan(x, x) <num_scan_inputs = 1, body = b (float[] sum, float[] row) => (float[] next, float[] out) {
            m = Mul(row, two) next = Add(sum, m) out = Tanh(m) }>""",
    ],
)
def test_loops(text):
    model = parse(f"(float[?, ?] x) => (float[] y) {{ {text} k = Add(x, two) }}", two=2.0, count=3)
    assert ("Tanh" not in left(check(model, {"x": normal(3, 7)}))) == CLAIMS_IN_BODIES


@pytest.mark.parametrize("body", ["o = Relu(a)", "o = Softmax(a)", f"t = Identity(a) o = {BRANCHES}"])
def test_sequence_map(body, tmp_path):
    text = f"y = SequenceMap <body = b (float[] a) => (float[] o) {{ {body} }}> (s)"
    model = parse(f"(seq(float[]) s, bool c) => (seq(float[]) y) {{ {text} }}", two=2.0)
    feeds = {"s": [normal(3), normal(2, 5)], "c": np.array(True)}
    for session in (from_file(model, tmp_path), check(model, claim="faster")):
        assert_close(session.run(None, feeds)[0], stock(model).run(None, feeds)[0])


def test_nodes_that_appear_when_the_runtime_expands_an_operator(tmp_path):
    text = "t = Tanh(x) g = GroupNormalization<num_groups = 2>(t, w, w) y = Erf(g)"
    model, feeds = parse(f"(float[2, 4, 5] x) => (float[] y) {{ {text} }}", 21, w=normal(4)), {"x": normal(2, 4, 5)}
    assert_close(from_file(model, tmp_path, "all").run(None, feeds), stock(model).run(None, feeds))


@pytest.mark.parametrize("inlines_late", ["0", "1"])
def test_functions_of_the_model(inlines_late):
    text = f"""t = Tanh(x) f = local.Branch(t, c) y = Erf(f) }}
        <domain: "local", opset_import: ["": 20]> Branch (a, c) => (b) {{
        two = Constant<value_float = 2.0>() t = Exp(a) b = {BRANCHES}"""
    model = parse(f"(float[?] x, bool c) => (float[] y) {{ {text} }}")
    model.opset_import.add(domain="local", version=1)
    options, feeds = session_options("all"), {"x": normal(9), "c": np.array(False)}
    options.add_session_config_entry("session.disable_aot_function_inlining", inlines_late)
    session = ort.InferenceSession(model.SerializeToString(), options, enable_fallback=False)
    assert_close(session.run(None, feeds), stock(model).run(None, feeds))


def test_an_attribute_that_the_api_cannot_read_stops_no_claim():
    text = "y = Tanh(x) o = Optional<type = float[1]>() h = OptionalHasElement(o)"
    model = parse(f"(float[] x) => (float[] y, bool h) {{ {text} }}")
    assert claimed(check(model, {"x": normal(4)})) == [["Tanh"]]
