"""Every way to give a constant another value than the model's file has, for every use that the plug-in makes of one."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from harness import as_array, assert_close, check, left, normal, outcome, parse, session_options, start, stock

ROTARY = "n = Neg(high) r = Concat<axis = -1>(n, low) a = Mul(x, x) b = Mul(r, x) y = Add(a, b)"
SLICED = "low = Slice(x, start, cut, last) high = Slice(x, cut, end, last) " + ROTARY
GELU = "d = Div(x, root2) e = Erf(d) p = Add(e, one) m = Mul(x, p) y = Mul(m, half)"
RMS_NORM = "s = Pow(x, two) v = ReduceMean(s, last) e = Add(v, half) r = Sqrt(e) y = Div(x, r)"
QUANTIZED = "n = Neg(x) q = QuantizeLinear(n, half, code) y = DequantizeLinear(q, half, code)"
CONSTANTS = {"half": 0.5, "one": 1.0, "two": 2.0, "root2": 2**0.5, "code": np.uint8(3), "sizes": [2, 2]}
CONSTANTS |= {
    "start": [0],
    "cut": [2],
    "end": [2**63 - 1],
    "last": [-1],
    "pair": [1, 2],
    "no_axes": np.zeros(0, np.int64),
}

# The nodes, the constant that is replaced, and its new value.
USES = {
    "factor": ("y = Mul(x, two)", "two", 5.0),
    "exponent": ("y = Pow(x, two)", "two", 4.0),
    "limit": ("y = Clip(x, half, one)", "half", -0.5),
    "number in a pattern": (GELU, "root2", 3.0),
    "epsilon": (RMS_NORM, "half", 3.0),
    "axis of a norm": (RMS_NORM, "last", [0]),
    "axes": ("n = Neg(x) y = ReduceSum(n, pair)", "pair", [0, 2]),
    "bound of a slice": (SLICED, "cut", [1]),
    "sizes of a split": ("low, high = Split<axis = -1>(x, sizes) " + ROTARY, "sizes", [1, 3]),
    "scale": (QUANTIZED, "half", 0.125),
    "zero point": (QUANTIZED, "code", np.uint8(254)),
}
RESHAPED = {
    "wider factor": ("y = Mul(x, two)", "two", np.float32([2, 3, 4, 5])),
    "some axes for none": ("n = Neg(x) y = ReduceSum(n, no_axes)", "no_axes", [1]),
}
X = {"x": normal(2, 3, 4)}


def model_of(text, **replaced):
    used = {name: value for name, value in (CONSTANTS | replaced).items() if name in text}
    return parse(f"(float[?, ?, ?] x) => (float[] y) {{ {text} }}", **used)


def sharing(name, array, claim="all"):
    options = session_options(claim)
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL  # Fusions would use the file's value.
    value = ort.OrtValue.ortvalue_from_numpy(array)
    options.add_initializer(name, value)
    return options, value


@pytest.mark.parametrize("use", USES | RESHAPED)
def test_add_initializer(use, handed_back):
    text, name, new = (USES | RESHAPED)[use]
    options, _kept_alive = sharing(name, as_array(new))
    session = start(model_of(text), options)
    assert left(session) == []
    assert_close(session.run(None, X), stock(model_of(text, **{name: new})).run(None, X))
    assert handed_back() == [f"the constant {name} is not the one in the model"]


def test_shared_memory_may_change_between_runs(handed_back):
    factor, feeds = np.float32([2]), {"x": np.float32([1, 2, 3])}
    options, _kept_alive = sharing("c", factor, "faster")
    session = start(parse("(float[3] x) => (float[3] y) { p = Mul(x, c) y = Abs(p) }", c=factor), options)
    assert (session.run(None, feeds)[0].tolist(), handed_back()) == ([2, 4, 6], [])
    factor[0] = 5
    assert (session.run(None, feeds)[0].tolist(), len(handed_back())) == ([5, 10, 15], 1)


def test_a_shared_weight_is_read_in_each_run():
    options, _kept_alive = sharing("w", np.float32([1, 2, 3, 4]))
    session = start(model_of("y = Mul(x, w)", w=normal(4)), options)
    assert_close(session.run(None, X), [X["x"] * np.float32([1, 2, 3, 4])])


def test_a_shared_weight_of_another_type_is_an_error(handed_back):
    options, _kept_alive = sharing("w", np.ones(4, np.uint8))
    assert outcome(start(model_of("y = Mul(x, w)", w=normal(4)), options), X) is None
    assert handed_back() == ["w has not the declared type"]


def test_a_shared_constant_that_a_branch_reads(handed_back):
    branch = "b () => (float[] p) { s = Mul(x, two) p = Abs(s) }"
    model = parse(
        f"(float[] x, bool c) => (float[] y) {{ y = If(c)<then_branch = {branch}, else_branch = {branch}> }}", two=2.0
    )
    options, _kept_alive = sharing("two", as_array(5.0))
    assert_close(start(model, options).run(None, X | {"c": np.array(True)}), [abs(X["x"] * 5)])
    handed_back()  # Old runtimes keep the branch.


@pytest.mark.parametrize("use", USES)
def test_add_external_initializers(use):
    text, name, new = USES[use]
    model = model_of(text)
    (tensor,) = (tensor for tensor in model.graph.initializer if tensor.name == name)
    onnx.external_data_helper.set_external_data(tensor, "absent.bin")
    tensor.ClearField("raw_data")
    value = ort.OrtValue.ortvalue_from_numpy(as_array(new))
    results = []
    for claim in ("all", None):
        options = session_options(claim)
        options.add_external_initializers([name], [value])
        try:
            results.append(start(model, options).run(None, X))
        except Exception as error:
            assert claim or not results, error
    if results:  # The runtime's shape inference refuses external axes and bounds.
        for result in results:
            assert_close(result, stock(model_of(text, **{name: new})).run(None, X))
    assert len(results) == 2 or (not results and as_array(new).dtype == np.int64)


@pytest.mark.parametrize("use", USES)
def test_an_initializer_that_is_also_an_input(use):
    text, name, new = USES[use]
    model, new = model_of(text), as_array(new)
    element = onnx.helper.np_dtype_to_tensor_dtype(new.dtype)
    model.graph.input.append(onnx.helper.make_tensor_value_info(name, element, new.shape))
    check(model, X, X | {name: new})
