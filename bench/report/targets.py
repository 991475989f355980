"""What Lanewise aims for, as floors on the ratios of groups of cells."""

import re
from dataclasses import dataclass
from statistics import geometric_mean


@dataclass(frozen=True)
class Floor:
    mean: float | None = None
    worst: float | None = None

    def met_by(self, ratios: list[float]) -> bool:
        return geometric_mean(ratios) >= (self.mean or 0) and min(ratios) >= (self.worst or 0)

    def __str__(self) -> str:
        floors = {"mean": self.mean, "each": self.worst}
        return ", ".join(f"{name} {value:.3g}" for name, value in floors.items() if value)


@dataclass(frozen=True)
class Target:
    title: str
    pattern: str
    floor: Floor
    narrow_floor: Floor | None = None  # Where the ISA's name does not start with wide_isa.
    wide_isa: str = "avx512"

    def floor_for(self, isa: str) -> Floor:
        return self.floor if isa.startswith(self.wide_isa) else self.narrow_floor or self.floor

    def select(self, ratios: dict[str, float]) -> dict[str, float]:
        return {cell: ratio for cell, ratio in ratios.items() if re.fullmatch(self.pattern, cell)}


def each(ratio: float) -> Floor:
    return Floor(worst=ratio)


F16_FUNCTIONS = "exp|log|sigmoid|tanh|gelu_tanh|elu|sin"
FUNCTIONS = f"{F16_FUNCTIONS}|gelu"
CHEAP = "abs|negate|sign|square|round|ceil|floor|clamp|relu|leaky_relu|hardswish"
FINER = "token|channel|row_groups|column_groups"
COMPARISONS = "equal|not_equal|less|less_equal|greater|greater_equal"
SEVEN_CHAINS = "bias_gelu|gated_silu|add_rms_norm|masked_softmax|rotary|six_cheap|int8_epilogue"
OTHER_CHAINS = "add_layer_norm|lstm_cell|snake|min_max_scale"
NEAR_MEMCPY = each(1 / 1.3)

TARGETS = [
    Target("F32 functions", f"unary/f32/({FUNCTIONS})", Floor(1.15, 0.8), Floor(0.95, 0.7)),
    Target("F16 functions", f"unary/f16/({F16_FUNCTIONS})", Floor(1.2, 0.8), Floor(1.15, 0.7)),
    Target("BF16 functions", f"unary/bf16/({FUNCTIONS})", Floor(10)),
    Target("QS8 unary", "unary/qs8/.*", Floor(3), Floor(1), wide_isa="avx512vbmi"),
    Target("Cheap F32 and F16", f"unary/(f32|f16)/({CHEAP})", each(0.95)),
    Target("Converts", "convert/.*", each(0.95)),
    Target("Fast math", "fast/.*", each(0.95)),
    Target("16M elements", "large/.*", each(1.3)),
    Target("Strided rows of 15", "strided/.*", each(1.3), each(1)),
    Target("A call on 64 elements", "call/.*", each(1)),
    Target("A one-shot on 64 elements", "one_shot/.*", each(1)),
    Target("Two threads at 1M elements", "threads/.*/1M", each(1.7)),
    Target("A pool at any size", "threads/.*", each(1 / 1.1)),
    Target("Ten times the elements", "scaling/f32/gelu/.*", each(1)),
    Target("The same for sum, transpose, select", "scaling/.*/(sum|transpose|select)/.*", each(0.8)),
    Target("No cliff in the data", "cliff/.*", each(1 / 1.5)),
    Target("Quantize, dequantize per tensor", "quantize/s8/tensor/pytorch|dequantize/s8/tensor", each(0.95)),
    Target("ONNX quantize per tensor", "onnxruntime/quantize/s8/tensor", each(2)),
    Target("Finer scales", f"onnxruntime/(de)?quantize/s[48]/({FINER}|channel_of_3)", each(1)),
    Target("Finer scales and 4 bits", f"(de)?quantize/(s[48]/({FINER})|s4/tensor)", each(1 / 2.5)),
    Target("Quantize rows of 3", "(de)?quantize/s8/.*_of_3", each(2)),
    Target("Dynamic quantize per token", "dynamic/s8/token", each(1)),
    Target("Binary F32, F16, S32, QS8", "binary/(f32|f16|s32|qs8)/.*", each(0.95)),
    Target("Binary BF16", "binary/bf16/(?!pow).*", each(4)),
    Target("[128,128,3] - [3]", "broadcast/f32/128x128x3-3", each(5)),
    Target("[4096,16] - [4096,1]", "broadcast/f32/4096x16-4096x1", each(1.5)),
    Target("Either operand order", "order/.*", each(1 / 1.1)),
    Target("Broadcasts over short axes", "numpy/broadcast/.*", each(2)),
    Target("pow", "pytorch/pow/.*", each(1)),
    Target("Comparisons", f"predicate/.*/({COMPARISONS})(/.*)?", NEAR_MEMCPY),
    Target("Select", "select/.*", NEAR_MEMCPY),
    Target("Copies and fills", "(copy|fill)/.*", NEAR_MEMCPY),
    Target("Transposes", "transpose/.*", Floor(1)),
    Target("Sum, mean, min, max of the last axis", "reduce/.*/(sum|mean|min|max)/.*/last", each(1)),
    Target("The same of other axes", "reduce/.*/(sum|mean|min|max)/.*/(first|middle)", each(0.8)),
    Target("any", "reduce/.*/any/.*", NEAR_MEMCPY),
    Target("argmax", "pytorch/argmax/.*", each(2)),
    Target("rsub with alpha", "pytorch/rsub/.*", each(1)),
    Target("rsub of F16 with F32", "pytorch/rsub_mixed/.*", each(2.5)),
    Target("rsub, transposed", "pytorch/rsub_transposed/.*", each(1.5)),
    Target("Compare bits", "compare/f32/bits", each(1 / 1.2)),
    Target("Compare with a report", "numpy/allclose/f32", each(4)),
    Target("Softmax, 1,024 channels", "softmax/f32/1024", each(1)),
    Target("Softmax, 64 channels", "softmax/f32/64", each(1.5)),
    Target("Softmax, half masked", "softmax/.*/half_masked", each(1 / 1.2)),
    Target("Layer norm", "pytorch/layer_norm/.*", each(1.5)),
    Target("RMS norm", "pytorch/rms_norm/.*", each(4)),
    Target("swiglu", "gated/f32/swiglu", each(1.2)),
    Target("No slower than before", "baseline/.*", each(1 / 1.05)),
    Target("Seven chains beyond L2", f"fused/f32/large/({SEVEN_CHAINS})", Floor(2.3)),
    Target("Seven chains beyond L2", f"subgraph/f32/large/({SEVEN_CHAINS})", Floor(2.6)),
    Target("Six chains beyond L2", "compiled/f32/large/.*", Floor(1.4)),
    Target("Seven chains in L2", f"fused/f32/l2/({SEVEN_CHAINS})", Floor(1.4), Floor(1.05)),
    Target("Seven chains in L2", f"subgraph/f32/l2/({SEVEN_CHAINS})", Floor(1.6), Floor(1.1)),
    Target("Six chains in L2", "compiled/f32/l2/.*", Floor(1.2), Floor(1.1)),
    Target("Seven chains on one row", f"fused/f32/row/({SEVEN_CHAINS})", Floor(1.4), Floor(1.05)),
    Target("Seven chains on one row", f"subgraph/f32/row/({SEVEN_CHAINS})", Floor(1.6), Floor(1.1)),
    Target("Six chains on one row", "compiled/f32/row/.*", Floor(1.2), Floor(1.1)),
    Target("Seven F16 chains beyond L2", f"fused/f16/large/({SEVEN_CHAINS})", Floor(1.7)),
    Target("Seven BF16 chains beyond L2", f"fused/bf16/large/({SEVEN_CHAINS})", Floor(1.7)),
    Target("Four other chains beyond L2", f"fused/f32/large/({OTHER_CHAINS})", Floor(2.3)),
    Target("Four other chains in L2", f"fused/f32/l2/({OTHER_CHAINS})", Floor(1.4), Floor(1.05)),
    Target("A graph of one node", "one_node/.*", each(1 / 1.1)),
    Target("Create and reshape a graph", "fused_planning/.*", each(1)),
]
