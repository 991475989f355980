"""For whoever tunes: what Lanewise aims for, as floors on the ratios of groups of cells."""

from dataclasses import dataclass
from statistics import geometric_mean

from bench.report.groups import F16_FUNCTIONS, FINER, FUNCTIONS, SEVEN_CHAINS, below_floor, select
from bench.report.results import Results
from bench.report.tables import against_xnnpack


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


def each(ratio: float) -> Floor:
    return Floor(worst=ratio)


COMPARISONS = "equal|not_equal|less|less_equal|greater|greater_equal"
OTHER_CHAINS = "add_layer_norm|lstm_cell|snake|min_max_scale"
NEAR_MEMCPY = each(1 / 1.3)

TARGETS = [
    Target("F32 functions", f"unary/f32/({FUNCTIONS})", Floor(1.35), Floor(1.25)),
    Target("F16 functions", f"unary/f16/({F16_FUNCTIONS})", Floor(1.4)),
    Target("BF16 functions", f"unary/bf16/({FUNCTIONS})", Floor(10)),
    Target("QS8 unary", "unary/qs8/.*", Floor(3), Floor(1), wide_isa="avx512vbmi"),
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
    Target("Finer scales in 8 bits", f"quantize/s8/({FINER})", each(1 / 2)),
    Target("Finer scales and 4 bits", f"(de)?quantize/(s[48]/({FINER})|s4/tensor)", each(1 / 2.5)),
    Target("Quantize rows of 3", "(de)?quantize/s8/.*_of_3", each(2)),
    Target("Dynamic quantize per token", "dynamic/s8/token", each(1)),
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
    Target("any", "reduce/.*/any/.*", NEAR_MEMCPY),
    Target("argmax", "pytorch/argmax/.*", each(2)),
    Target("rsub with alpha", "pytorch/rsub/.*", each(1)),
    Target("rsub of F16 with F32", "pytorch/rsub_mixed/.*", each(2.5)),
    Target("rsub, transposed", "pytorch/rsub_transposed/.*", each(1.5)),
    Target("Compare bits", "compare/f32/bits", each(1 / 1.2)),
    Target("Compare with a report", "numpy/allclose/f32", each(4)),
    Target("Softmax", r"softmax/f32/\d+", Floor(1.15, 1)),
    Target("Softmax", "onnxruntime/softmax/.*", Floor(1.15, 1)),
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
    Target("Rotary in L2", "compiled/f32/l2/rotary", each(0.95)),
    Target("No chain slower than its operators", "fused/.*", each(1)),
    Target("Chains that end in a row operator", "fused/f32/large/.*_(norm|softmax)", each(1.3)),
    Target("Seven F16 chains beyond L2", f"fused/f16/large/({SEVEN_CHAINS})", Floor(1.7)),
    Target("Seven BF16 chains beyond L2", f"fused/bf16/large/({SEVEN_CHAINS})", Floor(1.7)),
    Target("Four other chains beyond L2", f"fused/f32/large/({OTHER_CHAINS})", Floor(2.3)),
    Target("Four other chains in L2", f"fused/f32/l2/({OTHER_CHAINS})", Floor(1.4), Floor(1.05)),
    Target("A graph of one node", "one_node/.*", each(1 / 1.1)),
    Target("Create and reshape a graph", "fused_planning/.*", each(1)),
]


def listed(ratios: dict[str, float]) -> str:
    return ", ".join(f"{cell} {ratio:.2f}" for cell, ratio in ratios.items())


def misses(results: Results) -> list[str]:
    """Each missed target, with the cells that are to blame."""
    lines = []
    for build in results.timings:
        for target in TARGETS:
            ratios = select(target.pattern, results.ratios(build))
            floor = target.floor_for(build.isa)
            if ratios and not floor.met_by(list(ratios.values())):
                blamed = {cell: ratio for cell, ratio in ratios.items() if ratio < (floor.mean or floor.worst or 0)}
                mean = geometric_mean(ratios.values())
                lines.append(f"{build}: {target.title} ({floor}) has a mean of {mean:.2f}: {listed(blamed)}")
        if behind := below_floor(against_xnnpack(results, build)):
            lines.append(f"{build}: behind XNNPACK: {listed(behind)}")
    return lines
