"""ONNX Runtime's QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear."""

import ctypes
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from .case_list import BY_VALUE, Array, CaseList, Json, datatype_of
from .quantization_inputs import Scheme, near_ties, random_codes, random_scales

SHAPE = (3, 5, 19)
TILE = (2, 4, 8)
SCHEMES = (
    Scheme("per_tensor"),
    Scheme("per_channel", -1),
    Scheme("per_channel", 1),
    Scheme("per_token", -1),
    Scheme("per_token", -2),
    Scheme("per_group", -1, 8),
    Scheme("per_group", -2, 2),
)
CODE_TYPES = tuple(map(np.dtype, (np.int8, np.uint8, np.int16, np.uint16, ml_dtypes.int4, ml_dtypes.uint4)))
FP8_TYPES = tuple(map(np.dtype, (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)))


def to_array(value: onnxruntime.OrtValue) -> Array:
    """Goes through raw bytes, because ONNX Runtime hands no 4-bit or FP8 tensor to NumPy."""
    raw = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    proto = helper.make_tensor("", value.element_type(), value.shape(), raw, raw=True)
    return np.asarray(numpy_helper.to_array(proto))


def run_node(op_type: str, inputs: list[Array], output_count: int = 1, **attributes: int) -> list[Array]:
    constants = [numpy_helper.from_array(array, f"input{i}") for i, array in enumerate(inputs)]
    outputs = [f"output{i}" for i in range(output_count)]
    node = helper.make_node(op_type, [constant.name for constant in constants], outputs)
    node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
    graph = helper.make_graph([node], op_type, [], [onnx.ValueInfoProto(name=name) for name in outputs], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return [to_array(value) for value in session.run_with_ort_values(outputs, {})]


def run_with_scheme(op_type: str, scheme: Scheme, data: Array, scales: Array, zero_points: Array) -> Array:
    attributes: Json = {"axis": scheme.axis, "block_size": scheme.group_size}
    if scheme.policy == "per_token":
        # To ONNX, a token is one block as long as the axis.
        attributes["block_size"] = data.shape[scheme.axis]
        scales, zero_points = (np.expand_dims(values, scheme.axis) for values in (scales, zero_points))
    return run_node(op_type, [data, scales, zero_points], 1, **attributes)[0]


def add_integer_cases(cases: CaseList, rng: np.random.Generator, scheme: Scheme, dtype: np.dtype[Any]) -> None:
    scales = random_scales(rng, scheme.scale_shape(SHAPE))
    zero_points = random_codes(rng, scales.shape, dtype)
    x = near_ties(rng, scheme.expand(scales, SHAPE), scheme.expand(zero_points, SHAPE), dtype)
    codes = run_with_scheme("QuantizeLinear", scheme, x, scales, zero_points)
    name = f"{datatype_of(codes)}_{scheme.name}"
    tile = None if datatype_of(codes) in ("s4", "u4") else TILE
    tensors = {"input": x, "scales": scales, "zero_points": zero_points, "output": codes}
    cases.add(f"quantize_{name}", "quantize", tensors, scheme.parameters(convention="onnx"), tile=tile)

    # Every other code type takes the F16 path, which keeps the data small.
    if datatype_of(codes) in ("u8", "s4"):
        scales = scales.astype(np.float16)
    y = run_with_scheme("DequantizeLinear", scheme, codes, scales, zero_points)
    tensors = {"input": codes, "scales": scales, "zero_points": zero_points, "output": y}
    cases.add(f"dequantize_{name}", "dequantize", tensors, scheme.parameters(), tile=tile)


def add_fp8_cases(cases: CaseList, dtype: np.dtype[Any]) -> None:
    codes = np.arange(256, dtype=np.uint8).view(dtype)
    scale, zero = np.array(0.3, np.float32), np.zeros((), dtype)
    name = datatype_of(codes)
    y = run_node("DequantizeLinear", [codes, scale, zero])[0]
    cases.add(f"dequantize_{name}", "dequantize", {"input": codes, "scales": scale, "output": y}, tolerance=BY_VALUE)

    finite = np.unique(y[np.isfinite(y)])
    x = np.concatenate([(finite[1:] + finite[:-1]) / 2, np.array([1e9, -1e9, np.nan], np.float32)])
    for saturate in (False, True):
        tensors = {"input": x, "scales": scale}
        tensors["output"] = run_node("QuantizeLinear", [x, scale, zero], saturate=int(saturate))[0]
        suffix = "_saturate" if saturate else ""
        parameters = {"convention": "onnx", "saturate": saturate}
        cases.add(f"quantize_{name}{suffix}", "quantize", tensors, parameters, tolerance=BY_VALUE)


def add_dynamic_cases(cases: CaseList, rng: np.random.Generator) -> None:
    x = rng.normal(0.7, 3, SHAPE).astype(np.float32)
    for name, values in {"mixed": x, "positive": np.abs(x), "negative": -np.abs(x), "tiny": x * 1e-20}.items():
        codes, scale, zero_point = run_node("DynamicQuantizeLinear", [values], 3)
        tensors = {"input": values, "scales": scale, "zero_points": zero_point, "output": codes}
        cases.add(f"dynamic_{name}", "dynamic_quantize", tensors, {"convention": "onnx"})

    lines = [run_node("DynamicQuantizeLinear", [line], 3) for line in x.reshape(-1, SHAPE[-1])]
    codes, scales, zero_points = (np.stack(part) for part in zip(*lines, strict=True))
    tensors = {
        "input": x,
        "scales": scales.reshape(SHAPE[:-1]),
        "zero_points": zero_points.reshape(SHAPE[:-1]),
        "output": codes.reshape(SHAPE),
    }
    parameters = Scheme("per_token", -1).parameters(convention="onnx")
    cases.add("dynamic_per_token", "dynamic_quantize", tensors, parameters, tile=(2, 4, SHAPE[-1]))


def make() -> CaseList:
    cases = CaseList("onnxruntime", f"Outputs of ONNX Runtime {onnxruntime.__version__} (MIT licence) on the CPU")
    rng = np.random.default_rng(1)
    for scheme in SCHEMES:
        for dtype in CODE_TYPES:
            add_integer_cases(cases, rng, scheme, dtype)
    for dtype in FP8_TYPES:
        add_fp8_cases(cases, dtype)
    add_dynamic_cases(cases, rng)

    scheme = Scheme("per_channel", -1)
    accumulators, scales = random_codes(rng, SHAPE, np.dtype(np.int32)), random_scales(rng, SHAPE[-1:])
    y = run_node("DequantizeLinear", [accumulators, scales], axis=-1)[0]
    tensors = {"input": accumulators, "scales": scales, "output": y}
    cases.add("dequantize_s32_accumulators", "dequantize", tensors, scheme.parameters(), tile=TILE)
    return cases
