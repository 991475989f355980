"""QUANTIZE and DEQUANTIZE by LiteRT's reference kernels."""

from importlib.metadata import version
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from .case_list import Array, CaseList, datatype_of
from .quantization_inputs import Scheme, near_ties, random_codes, random_scales

SHAPE = (3, 7, 19)
TILE = (2, 3, 17)
SCHEMES = (Scheme("per_tensor"), Scheme("per_channel", 0), Scheme("per_channel", 2))


def describe_tensor(dtype: np.dtype[Any], quantization: schema.QuantizationParametersT | None) -> schema.TensorT:
    tensor = schema.TensorT()
    tensor.shape = list(SHAPE)
    tensor.type = getattr(schema.TensorType, dtype.name.upper())
    tensor.quantization = quantization
    return tensor


def run_operator(builtin: int, data: Array, tensors: list[schema.TensorT]) -> Array:
    """Runs a model of one operator, from tensors[0] to tensors[1]."""
    code = schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = builtin
    operator, graph, model = schema.OperatorT(), schema.SubGraphT(), schema.ModelT()
    operator.inputs = graph.inputs = [0]
    operator.outputs = graph.outputs = [1]
    graph.tensors, graph.operators = tensors, [operator]
    model.version, model.operatorCodes, model.subgraphs, model.buffers = 3, [code], [graph], [schema.BufferT()]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")

    interpreter = Interpreter(
        model_content=bytes(builder.Output()), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, data)
    interpreter.invoke()
    return np.asarray(interpreter.get_tensor(1))


def add_cases(cases: CaseList, rng: np.random.Generator, scheme: Scheme, dtype: np.dtype[Any]) -> None:
    scales = random_scales(rng, scheme.scale_shape(SHAPE))
    # LiteRT's 16-bit codes are symmetric.
    zero_points = np.zeros(scales.shape, dtype) if dtype == np.int16 else random_codes(rng, scales.shape, dtype)
    quantization = schema.QuantizationParametersT()
    quantization.scale = scales.reshape(-1).tolist()
    quantization.zeroPoint = zero_points.reshape(-1).tolist()
    quantization.quantizedDimension = scheme.axis
    real, quantized = describe_tensor(np.dtype(np.float32), None), describe_tensor(dtype, quantization)

    x = near_ties(rng, scheme.expand(scales, SHAPE), scheme.expand(zero_points, SHAPE), dtype)
    codes = run_operator(schema.BuiltinOperator.QUANTIZE, x, [real, quantized])
    name = f"{datatype_of(codes)}_{scheme.name}"
    shared = {"scales": scales, "zero_points": zero_points.astype(np.int32)}
    parameters = scheme.parameters(convention="tflite")
    cases.add(f"quantize_{name}", "quantize", {"input": x, **shared, "output": codes}, parameters, tile=TILE)

    # It has no 16-bit dequantize per channel.
    if dtype != np.int16 or scheme.policy == "per_tensor":
        y = run_operator(schema.BuiltinOperator.DEQUANTIZE, codes, [quantized, real])
        cases.add(f"dequantize_{name}", "dequantize", {"input": codes, **shared, "output": y}, scheme.parameters())


def make() -> CaseList:
    source = f"Outputs of the reference kernels of LiteRT {version('ai-edge-litert')} (Apache License 2.0)"
    cases = CaseList("litert", source)
    rng = np.random.default_rng(2)
    for scheme in SCHEMES:
        for dtype in (np.int8, np.uint8, np.int16):
            add_cases(cases, rng, scheme, np.dtype(dtype))
    return cases
