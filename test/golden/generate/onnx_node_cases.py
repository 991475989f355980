"""ONNX's own node tests, translated to Lanewise's operators with their data and tolerances unchanged."""

import importlib
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend.test.case import node as node_tests
from onnx.backend.test.case.test_case import TestCase

from .case_list import BY_VALUE, DATATYPES, Array, CaseList, Json, Tensors, datatype_of
from .quantization_inputs import Scheme

FLOATS = {"f32", "f16", "bf16"}
UNARY_KINDS = {"Neg": "negate", "LeakyRelu": "leaky_relu", "Swish": "silu"} | {
    op_type: op_type.lower()
    for op_type in (
        *("Abs", "Sign", "Round", "Ceil", "Floor", "Relu", "HardSigmoid", "HardSwish", "Reciprocal", "Sqrt", "Exp"),
        *("Expm1", "Log", "Log1p", "Sin", "Cos", "Erf", "Sigmoid", "Tanh", "Elu", "Gelu", "Softplus", "Mish"),
    )
}
BINARY_KINDS = {
    "Add": "add",
    "Sub": "subtract",
    "Mul": "multiply",
    "Div": "divide",
    "Min": "minimum",
    "Max": "maximum",
    "PRelu": "prelu",
    "SwiGLU": "swiglu",
    "GeGLU": "geglu",
    "Pow": "pow",
    "Equal": "equal",
    "Less": "less",
    "LessOrEqual": "less_equal",
    "Greater": "greater",
    "GreaterOrEqual": "greater_equal",
    "And": "logical_and",
    "Or": "logical_or",
    "Xor": "logical_xor",
}
REDUCE_KINDS = {
    op_type: op_type.lower().removeprefix("reduce")
    for op_type in ("ReduceSum", "ReduceMean", "ReduceMin", "ReduceMax", "ArgMin", "ArgMax")
}
# The modules of tests that are not named after their operator in lower case.
MODULES = {
    "And": "and_",
    "Or": "or_",
    "Not": "not_",
    "LessOrEqual": "less_or_equal",
    "GreaterOrEqual": "greater_or_equal",
}


class InexpressibleError(Exception):
    """Lanewise has no single operator for this test."""


@dataclass(frozen=True)
class Node:
    op_type: str
    attributes: Json
    inputs: list[Array | None]
    outputs: list[Array]

    def input(self, index: int) -> Array:
        tensor = self.inputs[index]
        assert tensor is not None
        return tensor

    def optional_input(self, index: int) -> Array | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def variant(self, kind: str) -> str:
        """Applies the attributes of the Swish and Gelu families."""
        if kind in ("silu", "swiglu") and self.attributes.get("alpha", 1) != 1:
            raise InexpressibleError("Swish with an alpha other than 1")
        return f"{kind}_tanh" if self.attributes.get("approximate") == b"tanh" else kind


@dataclass(frozen=True)
class Translation:
    operator: str
    tensors: Tensors
    parameters: Json | None = None
    exact: bool = False
    relative_tolerance: float | None = None  # In place of the test's own.


def require_f32_arithmetic(node: Node) -> None:
    if datatype_of(node.input(0)) not in FLOATS:
        raise InexpressibleError("F64 in an operator that computes in F32")


def translate_unary(node: Node) -> Translation:
    require_f32_arithmetic(node)
    given = node.attributes.get
    parameters: dict[str, Json] = {
        "LeakyRelu": {"negative_slope": given("alpha", 0.01)},
        "HardSigmoid": {"alpha": given("alpha", 0.2), "beta": given("beta", 0.5)},
        "Elu": {"alpha": given("alpha", 1.0)},
    }
    tensors = {"input": node.input(0), "output": node.outputs[0]}
    return Translation(node.variant(UNARY_KINDS[node.op_type]), tensors, parameters.get(node.op_type))


def translate_clip(node: Node) -> Translation:
    given = {"min": node.optional_input(1), "max": node.optional_input(2)}
    limits = {key: limit.item() for key, limit in given.items() if limit is not None}
    if limits.get("min", -math.inf) > limits.get("max", math.inf):
        raise InexpressibleError("a minimum above the maximum is refused")
    tensors = {"input": node.input(0), "output": node.outputs[0]}
    if datatype_of(node.input(0)) in FLOATS:
        return Translation("clamp", tensors, limits, exact=True)
    return Translation("convert", tensors, {"output_range": limits}, exact=True)


def translate_cast(node: Node) -> Translation:
    x, y = node.input(0), node.outputs[0]
    if {datatype_of(x), datatype_of(y)} & {"s4", "u4"}:
        raise InexpressibleError("4-bit tensors go through quantize and dequantize, not casts")
    saturate = datatype_of(y).startswith("f8") and bool(node.attributes.get("saturate", 1))
    return Translation("convert", {"input": x, "output": y}, {"saturate": True} if saturate else None, exact=True)


def translate_binary(node: Node) -> Translation:
    if len(node.inputs) != 2:
        raise InexpressibleError("one or three operands")
    if {datatype_of(node.input(0)), datatype_of(node.input(1))} & {"u16", "u32", "u64"}:
        raise InexpressibleError("U16, U32 and U64 operands are refused")
    if node.op_type == "Pow" and datatype_of(node.input(0)).startswith("s"):
        raise InexpressibleError("a power with an integer result")
    approximated = node.op_type in ("SwiGLU", "GeGLU", "Pow")
    if approximated:
        require_f32_arithmetic(node)
    tensors = {"a": node.input(0), "b": node.input(1), "output": node.outputs[0]}
    return Translation(node.variant(BINARY_KINDS[node.op_type]), tensors, exact=not approximated)


def translate_not(node: Node) -> Translation:
    return Translation("equal", {"a": node.input(0), "b": np.array(False), "output": node.outputs[0]}, exact=True)


def translate_where(node: Node) -> Translation:
    tensors = {"condition": node.input(0), "a": node.input(1), "b": node.input(2), "output": node.outputs[0]}
    return Translation("select", tensors, exact=True)


def translate_copy(node: Node) -> Translation:
    x = node.input(0)
    tensors = {"input": x, "output": node.outputs[0]}
    if node.op_type == "Expand":
        return Translation("expand", tensors, exact=True)
    permutation = node.attributes.get("perm", list(reversed(range(x.ndim))))
    return Translation("transpose", tensors, {"permutation": permutation}, exact=True)


def reduced_axes(node: Node) -> list[int]:
    if node.op_type.startswith("Arg"):
        return [node.attributes.get("axis", 0)]
    given = node.optional_input(1)
    axes: list[int] = node.attributes.get("axes", []) if given is None else given.tolist()
    return axes if axes or node.attributes.get("noop_with_empty_axes") else list(range(node.input(0).ndim))


def translate_reduction(node: Node) -> Translation:
    x, y, kind = node.input(0), node.outputs[0], REDUCE_KINDS[node.op_type]
    if node.attributes.get("select_last_index"):
        raise InexpressibleError("the last of equal extremes")
    if datatype_of(x) == "bool":
        kind = {"min": "all", "max": "any"}[kind]
    elif x.size == 0 and y.size > 0 and kind in ("min", "max"):
        raise InexpressibleError("the minimum or maximum of nothing is refused")
    elif datatype_of(x) == "f64":
        require_f32_arithmetic(node)
    return Translation(kind, {"input": x, "output": y}, {"axes": reduced_axes(node)}, exact=kind not in ("sum", "mean"))


def translate_quantization(node: Node) -> Translation:
    scales, zero_points = node.input(1), node.optional_input(2)
    axis, group_size = node.attributes.get("axis", 1), node.attributes.get("block_size", 0)
    if group_size:
        scheme = Scheme("per_group", axis, group_size)
    else:
        scheme = Scheme("per_channel", axis) if scales.size > 1 else Scheme("per_tensor")
    if zero_points is not None and datatype_of(zero_points).startswith("f8"):
        assert not zero_points.astype(np.float32).any(), "ONNX requires FP8 zero points to be 0"
        zero_points = None
    tensors = {"input": node.input(0), "scales": scales, "zero_points": zero_points, "output": node.outputs[0]}
    if node.op_type == "DequantizeLinear":
        return Translation("dequantize", tensors, scheme.parameters(), exact=True)
    saturate = bool(node.attributes.get("saturate", 1))
    return Translation("quantize", tensors, scheme.parameters(convention="onnx", saturate=saturate), exact=True)


def translate_dynamic_quantization(node: Node) -> Translation:
    codes, scale, zero_point = node.outputs
    tensors = {"input": node.input(0), "scales": scale, "zero_points": zero_point, "output": codes}
    return Translation("dynamic_quantize", tensors, {"convention": "onnx"}, exact=True)


def axis_parameter(node: Node) -> Json:
    return {"axis": node.attributes.get("axis", -1)}


def translate_softmax(node: Node) -> Translation:
    require_f32_arithmetic(node)
    operator = "softmax" if node.op_type == "Softmax" else "log_softmax"
    return Translation(operator, {"input": node.input(0), "output": node.outputs[0]}, axis_parameter(node))


def translate_norm(node: Node) -> Translation:
    require_f32_arithmetic(node)
    tensors = {"input": node.input(0), "weight": node.input(1), "bias": node.optional_input(2)}
    tensors |= zip(("output", "mean", "inverse_deviation"), node.outputs, strict=False)
    operator = "layer_norm" if node.op_type == "LayerNormalization" else "rms_norm"
    return Translation(operator, tensors, {"epsilon": node.attributes.get("epsilon", 1e-5)} | axis_parameter(node))


TRANSLATORS: dict[str, Callable[[Node], Translation]] = {
    **dict.fromkeys(UNARY_KINDS, translate_unary),
    **dict.fromkeys(BINARY_KINDS, translate_binary),
    **dict.fromkeys(("QuantizeLinear", "DequantizeLinear"), translate_quantization),
    **dict.fromkeys(("Softmax", "LogSoftmax"), translate_softmax),
    **dict.fromkeys(("LayerNormalization", "RMSNormalization"), translate_norm),
    **dict.fromkeys(REDUCE_KINDS, translate_reduction),
    **dict.fromkeys(("Transpose", "Expand"), translate_copy),
    "Not": translate_not,
    "Where": translate_where,
    "Clip": translate_clip,
    "Cast": translate_cast,
    "DynamicQuantizeLinear": translate_dynamic_quantization,
}


def load_node_tests(op_types: Collection[str]) -> list[TestCase]:
    """Importing an operator's module registers its tests; the public collector would build every operator's."""
    with np.errstate(all="ignore"):
        for op_type in op_types:
            importlib.import_module(f"{node_tests.__name__}.{MODULES.get(op_type, op_type.lower())}")
    # An "expanded" test repeats the same data through the operator's definition as a graph.
    tests = [test for test in node_tests._NodeTestCases if "_expanded" not in test.name]
    return [test for test in tests if test.model is not None and test.model.graph.node[0].op_type in op_types]


def read_node(test: TestCase) -> Node:
    assert test.model is not None
    assert test.data_sets is not None
    (proto,) = test.model.graph.node
    inputs, outputs = (
        [numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else np.asarray(x) for x in side]
        for side in test.data_sets[0]
    )
    if any(tensor.dtype.name not in DATATYPES for tensor in inputs + outputs):
        raise InexpressibleError("a type that Lanewise lacks: 2-bit, FP4, FNUZ, E8M0 or strings")
    attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in proto.attribute}
    given = iter(inputs)
    return Node(proto.op_type, attributes, [next(given) if name else None for name in proto.input], outputs)


def translate_tests(list_name: str, translators: Mapping[str, Callable[[Node], Translation]]) -> CaseList:
    source = f"The node tests of ONNX {onnx.__version__}, copyright the ONNX Project Contributors (Apache License 2.0)"
    cases = CaseList(list_name, source)
    for test in load_node_tests(translators):
        name = test.name.removeprefix("test_").replace("-", "minus")
        try:
            node = read_node(test)
            case = translators[node.op_type](node)
        except InexpressibleError as reason:
            cases.leave_out(name, str(reason))
            continue
        relative = case.relative_tolerance or test.rtol
        tolerance = BY_VALUE if case.exact else {"absolute": test.atol, "relative": relative}
        cases.add(name, case.operator, case.tensors, case.parameters, tolerance=tolerance)
    return cases


def make() -> CaseList:
    return translate_tests("onnx_node", TRANSLATORS)
