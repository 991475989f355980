"""The groups of cells that docs/performance.md sums up."""

import re

F16_FUNCTIONS = "exp|log|sigmoid|tanh|gelu_tanh|elu|sin"
FUNCTIONS = f"{F16_FUNCTIONS}|gelu"
CHEAP = "abs|negate|sign|square|round|ceil|floor|clamp|relu|leaky_relu|hardswish"
FINER = "token|channel|row_groups|column_groups"
SEVEN_CHAINS = "bias_gelu|gated_silu|add_rms_norm|masked_softmax|rotary|six_cheap|int8_epilogue"

GROUPS = {
    "Fused chains beyond L2, against separate operators": f"fused/f32/large/({SEVEN_CHAINS})",
    "Fused chains in L2, against separate operators": f"fused/f32/l2/({SEVEN_CHAINS})",
    "Fused chains beyond L2, against XNNPACK": f"subgraph/f32/large/({SEVEN_CHAINS})",
    "Fused chains in L2, against XNNPACK": f"subgraph/f32/l2/({SEVEN_CHAINS})",
    "Fused chains beyond L2, against torch.compile": "compiled/f32/large/.*",
    "Fused chains in L2, against torch.compile": "compiled/f32/l2/.*",
    "F32 functions, against XNNPACK": f"unary/f32/({FUNCTIONS})",
    "F16 functions, against XNNPACK": f"unary/f16/({F16_FUNCTIONS})",
    "Cheap F32 and F16 functions, against XNNPACK": f"unary/(f32|f16)/({CHEAP})",
    "F32 and F16 roots, against XNNPACK": "unary/(f32|f16)/r?sqrt",
    "QS8 functions, against XNNPACK": "unary/qs8/.*",
    "Converts, against XNNPACK": "convert/.*",
    "F32 arithmetic, against XNNPACK": "binary/f32/(?!pow).*",
    "QS8 add, subtract and multiply, against XNNPACK": "binary/qs8/(add|subtract|multiply)",
    "Softmax, against XNNPACK": r"softmax/f32/\d+",
    "Softmax, against ONNX Runtime": "onnxruntime/softmax/.*",
    "Layer norm and RMS norm, against PyTorch": "pytorch/(layer|rms)_norm/.*",
    "Quantize and dequantize per tensor, against XNNPACK": "(de)?quantize/s8/tensor.*",
    "Finer scales, against ONNX Runtime": f"onnxruntime/(de)?quantize/s[48]/({FINER})",
    "Transposes, against XNNPACK": "transpose/.*",
    "Sum, mean, min and max, against XNNPACK": "reduce/.*/(sum|mean|min|max)/.*",
    "Calls on 64 elements, against XNNPACK": "call/.*",
    "Two threads on 256K elements, against one": "threads/.*/256K",
}

# Against XNNPACK no cell should be below 0.95, except those that compute something stricter.
STRICTER = {"reduce/.*": 0.8, "unary/f32/r?sqrt": 0.7, "unary/f16/r?sqrt": 0.5, "quantize/s8/tensor/(onnx|tflite)": 0.7}


def select(pattern: str, ratios: dict[str, float]) -> dict[str, float]:
    return {cell: ratio for cell, ratio in ratios.items() if re.fullmatch(pattern, cell)}


def below_floor(against_xnnpack: dict[str, float]) -> dict[str, float]:
    floors = {cell: floor for pattern, floor in STRICTER.items() for cell in select(pattern, against_xnnpack)}
    return {cell: ratio for cell, ratio in against_xnnpack.items() if ratio < floors.get(cell, 0.95)}
