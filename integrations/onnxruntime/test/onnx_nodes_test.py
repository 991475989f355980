"""ONNX's own node tests, with their expected values, for every operator that the plug-in claims."""

import importlib
import re
import warnings

import numpy as np
import onnx
import pytest
from harness import left, with_plugin
from onnx.backend.test.case import node as node_cases

# Equal is missing, as ONNX tests it only on integers and strings.
MODULES = """abs add and_ cast ceil clip cos dequantizelinear div elu erf exp floor gelu greater greater_or_equal
    hardsigmoid hardswish instance_normalization isnan layernormalization leakyrelu less less_or_equal log logsoftmax
    max mean min mish mul neg not_ or_ pow prelu quantizelinear reciprocal reducel1 reducel2 reducemax reducemean
    reducemin reducesum reducesumsquare relu rmsnormalization round selu sigmoid sign sin softmax softplus sqrt sub sum
    swish tanh where xor"""

# Operators whose later inputs are parameters. Models hold those as constants, but ONNX's tests feed them.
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


def collect():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The cases overflow on purpose.
        for module in MODULES.split():
            importlib.import_module(f"{node_cases.__name__}.{module}")
    return [
        case
        for case in node_cases._NodeTestCases
        if "_expanded" not in case.name and has_claimed_types(case.model) and not UNCLAIMED.fullmatch(case.name)
    ]


def as_numpy(tensor):
    return onnx.numpy_helper.to_array(tensor) if isinstance(tensor, onnx.TensorProto) else np.asarray(tensor)


CASES = collect()


def test_every_operator_has_cases():
    assert len({case.model.graph.node[0].op_type for case in CASES}) == len(MODULES.split())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_node(case):
    model, (inputs, expected) = case.model, case.data_sets[0]
    model.ir_version = 10
    model.opset_import[0].version = min(model.opset_import[0].version, NEWEST_OPSET)
    feeds = {tensor.name: as_numpy(value) for tensor, value in zip(model.graph.input, inputs, strict=True)}
    if HAS_PARAMETERS.fullmatch(model.graph.node[0].op_type):
        for tensor in model.graph.input[1:]:
            model.graph.initializer.append(onnx.numpy_helper.from_array(feeds.pop(tensor.name), tensor.name))
        del model.graph.input[1:]

    session = with_plugin(model)
    assert left(session) == []
    for ours, theirs in zip(session.run(None, feeds), map(as_numpy, expected), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=case.rtol, atol=case.atol, strict=True)
