"""ONNX's own node tests, with their expected values."""

import enum
import re
import warnings

import numpy as np
import onnx
import pytest
from harness import claimed, left, outcome, session_options, start, with_plugin
from onnx.backend.test.loader import load_model_tests

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # The cases overflow on purpose.
    ALL_CASES = load_model_tests(kind="node")


def as_numpy(value):
    """Sequences stay lists, and an empty optional stays None."""
    if isinstance(value, list):
        return [as_numpy(item) for item in value]
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return None if value is None else np.asarray(value)


def prepare(case, constants):
    """The model, with the inputs of these names turned into initializers, and the feeds for the others."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    feeds = {
        tensor.name: as_numpy(value) for tensor, value in zip(model.graph.input, case.data_sets[0][0], strict=True)
    }
    for index, tensor in reversed(list(enumerate(case.model.graph.input))):
        if tensor.name in constants:
            model.graph.initializer.append(onnx.numpy_helper.from_array(feeds.pop(tensor.name), tensor.name))
            del model.graph.input[index]
    return model, feeds


def is_expected(actual, expected, case):
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(
            is_expected(*pair, case) for pair in zip(actual, expected, strict=True)
        )
    if actual is None or expected is None:
        return actual is expected
    if expected.dtype.kind != "f":
        return np.array_equal(actual, expected)
    is_alike = (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    return is_alike and np.allclose(actual, expected, case.rtol, case.atol, equal_nan=True)


# ---- Every case gets as far with the plug-in as without ----

Stage = enum.IntEnum("Stage", "NOTHING LOADS RUNS PASSES")


def attempt(case, model, feeds, claim):
    """How far the case gets, and whether the plug-in claims any of it."""
    try:
        session = start(model, session_options(claim))
    except Exception:
        return Stage.NOTHING, False
    actual = outcome(session, feeds)
    if actual is None:
        return Stage.LOADS, bool(claimed(session))
    is_random = "bernoulli" in case.name
    passes = is_random or is_expected(actual, as_numpy(list(case.data_sets[0][1])), case)
    return Stage.PASSES if passes else Stage.RUNS, bool(claimed(session))


@pytest.mark.parametrize("form", ["as it is", "with constants"])
def test_every_case(form, handed_back):
    """Real models hold most later inputs as constants, whereas ONNX's cases feed them. One test for all spares time."""
    worse, needless, claimed_count = [], [], 0
    for case in ALL_CASES:
        later = [value.name for value in case.model.graph.input[1:] if value.type.HasField("tensor_type")]
        if form == "with constants" and not later:
            continue
        model, feeds = prepare(case, later if form == "with constants" else [])
        for claim in ("all", "faster"):
            stage, has_claims = attempt(case, model, feeds, claim)
            if stage != Stage.PASSES and stage < attempt(case, model, feeds, None)[0]:
                worse.append((case.name, claim, stage))
            if has_claims and (reasons := handed_back()) and stage == Stage.PASSES:
                needless.append((case.name, reasons))
            if not has_claims:  # The default claims no more than "all" does.
                break
            claimed_count += claim == "all" and stage == Stage.PASSES
    assert worse == []
    assert needless == []
    assert claimed_count > 200


# ---- The cases of the operators that the plug-in claims run in it ----

# Equal is missing, as ONNX tests it only on integers and strings.
OPERATORS = """Abs Add And Cast Ceil Clip Cos DequantizeLinear Div Elu Erf Exp Floor Gelu Greater GreaterOrEqual
    HardSigmoid HardSwish InstanceNormalization IsNaN LayerNormalization LeakyRelu Less LessOrEqual Log LogSoftmax Max
    Mean Min Mish Mul Neg Not Or Pow PRelu QuantizeLinear Reciprocal ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin
    ReduceSum ReduceSumSquare Relu RMSNormalization Round Selu Sigmoid Sign Sin Softmax Softplus Sqrt Sub Sum Swish Tanh
    Where Xor"""

# Operators whose later inputs are parameters, which the plug-in only takes as constants.
HAS_PARAMETERS = re.compile("Reduce.*|.*uantizeLinear")

# Axes that are not reduced at all, and scales that vary.
UNCLAIMED = re.compile(r".*_noop.*|test_(de)?quantizelinear_(axis|blocked).*")

NEWEST_OPSET = 24  # Of those that every supported runtime loads.


def has_claimed_types(model):
    op, tensors = model.graph.node[0].op_type, [*model.graph.input, *model.graph.output]
    if HAS_PARAMETERS.fullmatch(op):
        tensors = [model.graph.input[0], *model.graph.output]
    types = {onnx.TensorProto.DataType.Name(tensor.type.tensor_type.elem_type) for tensor in tensors}
    if op.endswith("uantizeLinear"):
        return types <= {"FLOAT", "INT8", "UINT8"}
    return types <= ({"FLOAT", "FLOAT16"} if op.startswith("Reduce") else {"FLOAT", "FLOAT16", "BOOL"})


CLAIMED_CASES = [
    case
    for case in ALL_CASES
    if "_expanded" not in case.name
    and case.model.graph.node[0].op_type in OPERATORS.split()
    and has_claimed_types(case.model)
    and not UNCLAIMED.fullmatch(case.name)
]


def test_every_operator_has_cases():
    assert {case.model.graph.node[0].op_type for case in CLAIMED_CASES} == set(OPERATORS.split())


@pytest.mark.parametrize("case", CLAIMED_CASES, ids=lambda case: case.name)
def test_claimed_case(case):
    has_parameters = HAS_PARAMETERS.fullmatch(case.model.graph.node[0].op_type)
    model, feeds = prepare(case, [value.name for value in case.model.graph.input[1:] if has_parameters])
    model.ir_version = 10
    model.opset_import[0].version = min(model.opset_import[0].version, NEWEST_OPSET)
    expected = case.data_sets[0][1]

    session = with_plugin(model)
    assert left(session) == []
    for ours, theirs in zip(session.run(None, feeds), map(as_numpy, expected), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=case.rtol, atol=case.atol, strict=True)


def test_cases_of_attention_run_in_the_plugin():
    """test_every_case checks their values."""
    names = "3d 3d_gqa_causal 4d_attn_mask_bool 4d_diff_heads_sizes_softcap 4d_gqa_with_past_and_present 4d_fp16"
    wanted = {f"test_attention_{name}" for name in names.split()} | {"test_attention_4d_expanded"}
    for case in ALL_CASES:
        if case.name in wanted or re.fullmatch("test_rotary_embedding(?!.*expanded).*", case.name):
            wanted.discard(case.name)
            assert not {"Attention", "MatMul", "RotaryEmbedding"} & set(left(with_plugin(case.model))), case.name
    assert not wanted
