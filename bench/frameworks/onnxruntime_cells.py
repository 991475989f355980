"""Races against ONNX Runtime's operators: each a model of one node, bound to Lanewise's buffers."""

import math
from collections.abc import Callable, Iterator
from ctypes import byref, c_float
from dataclasses import dataclass, field
from functools import partial

import onnx
import onnxruntime
import torch

from bench.frameworks.binding import (
    CONVENTION_ONNX,
    PER_CHANNEL,
    PER_GROUP,
    PER_TENSOR,
    PER_TOKEN,
    Format,
    Lanewise,
    Run,
    Scheme,
    layout,
)
from bench.frameworks.pytorch_cells import SHAPE, uniform
from bench.frameworks.race import Race, best_seconds

ROWS, COLUMNS = SHAPE
GROUP = 32
ONNX_TYPES = {
    "f32": onnx.TensorProto.FLOAT,
    "s8": onnx.TensorProto.INT8,
    "u8": onnx.TensorProto.UINT8,
    "s4": onnx.TensorProto.INT4,
}


@dataclass(frozen=True)
class Granularity:
    policy: int
    axis: int
    scale_shape: tuple[int, ...]
    attributes: dict[str, int] = field(default_factory=dict)
    shape: tuple[int, ...] = SHAPE


GRANULARITIES = {
    "tensor": Granularity(PER_TENSOR, 0, ()),
    "token": Granularity(PER_TOKEN, -1, (ROWS,), {"axis": 0}),
    "channel": Granularity(PER_CHANNEL, -1, (COLUMNS,), {"axis": 1}),
    "row_groups": Granularity(PER_GROUP, -1, (ROWS, COLUMNS // GROUP), {"axis": 1, "block_size": GROUP}),
    "column_groups": Granularity(PER_GROUP, -2, (ROWS // GROUP, COLUMNS), {"axis": 0, "block_size": GROUP}),
    "channel_of_3": Granularity(PER_CHANNEL, -1, (3,), {"axis": 1}, (43690, 3)),
}


@dataclass(frozen=True)
class Value:
    """A tensor with its own type and shape, because PyTorch has no packed 4-bit type."""

    datatype: str
    shape: tuple[int, ...]
    data: torch.Tensor


def codes(datatype: str, shape: tuple[int, ...], byte_limit: int = 256) -> Value:
    size = math.ceil(math.prod(shape) / (2 if datatype == "s4" else 1))
    return Value(datatype, shape, torch.randint(byte_limit, (size,), dtype=torch.uint8))


def node(op_type: str, inputs: list[Value], outputs: list[Value], attributes: dict[str, int]) -> Run:
    ins = {f"input{i}": value for i, value in enumerate(inputs)}
    outs = {f"output{i}": value for i, value in enumerate(outputs)}

    def described(values: dict[str, Value]) -> list[object]:
        return [onnx.helper.make_tensor_value_info(name, ONNX_TYPES[v.datatype], v.shape) for name, v in values.items()]

    only_node = onnx.helper.make_node(op_type, list(ins), list(outs), **attributes)
    graph = onnx.helper.make_graph([only_node], op_type, described(ins), described(outs))
    model = onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", 21)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    binding = session.io_binding()
    for bind, values in ((binding.bind_input, ins), (binding.bind_output, outs)):
        for name, value in values.items():
            bind(name, "cpu", 0, ONNX_TYPES[value.datatype], value.shape, value.data.data_ptr())
    return partial(session.run_with_iobinding, binding)


def race(lanewise: Lanewise, family: str, code_type: str, granularity: Granularity) -> Race:
    shape, scale_shape = granularity.shape, granularity.scale_shape
    reals, quantized = Value("f32", shape, uniform(shape)), codes(code_type, shape)
    scales = Value("f32", scale_shape, torch.empty(scale_shape).uniform_(1, 2) * (1 if code_type == "s4" else 0.05))
    zero_points = codes(code_type, scale_shape, byte_limit=3)
    source, target = (quantized, reals) if family == "dequantize" else (reals, quantized)

    types = lanewise.datatypes
    group_size = granularity.attributes.get("block_size", 0)
    scheme = Scheme(granularity.policy, granularity.axis, group_size, types["f32"], types[code_type])
    rounding: list[object] = [] if family == "dequantize" else [CONVENTION_ONNX, None]
    run = lanewise.operator(
        f"{family}_nd",
        [types[source.datatype], types[target.datatype], byref(scheme), *rounding],
        [layout(shape), None, layout(shape)],
        [value.data for value in (source, scales, zero_points, target)],
    )
    if family == "dynamic_quantize":
        peer = node("DynamicQuantizeLinear", [source], [target, scales, zero_points], {})
    else:
        peer = node(f"{family.capitalize()}Linear", [source, scales, zero_points], [target], granularity.attributes)
    return Race(run, peer, [source.data, scales.data, zero_points.data], target.data)


def softmax_race(lanewise: Lanewise, channels: int) -> Race:
    shape = (65536 // channels, channels)
    source, target = Value("f32", shape, uniform(shape)), Value("f32", shape, torch.empty(shape))
    f32 = Format(lanewise.datatypes["f32"])
    run = lanewise.operator(
        "softmax_nd", [f32, f32, c_float(1)], [layout(shape), -1, layout(shape)], [source.data, target.data]
    )
    return Race(run, node("Softmax", [source], [target], {}), [source.data], target.data, tolerance=1e-6)


def call_overheads(lanewise: Lanewise) -> str:
    """What a call from Python costs each side, whatever the size."""
    tiny = race(lanewise, "quantize", "s8", Granularity(PER_TENSOR, 0, (), shape=(1, 1)))
    ours, theirs = best_seconds([tiny.lanewise, tiny.peer])
    return f"Lanewise {1e6 * ours:.1f} µs, ONNX Runtime {1e6 * theirs:.1f} µs"


def cells(lanewise: Lanewise) -> Iterator[tuple[str, Callable[[], Race]]]:
    for family in ("quantize", "dequantize"):
        for code_type in ("s8", "s4"):
            for name, granularity in GRANULARITIES.items():
                yield (
                    f"onnxruntime/{family}/{code_type}/{name}",
                    partial(race, lanewise, family, code_type, granularity),
                )
    yield "onnxruntime/dynamic/u8/tensor", partial(race, lanewise, "dynamic_quantize", "u8", GRANULARITIES["tensor"])
    for channels in (16, 64, 128, 197, 257, 1024, 1500, 32000):
        yield f"onnxruntime/softmax/f32/{channels}", partial(softmax_race, lanewise, channels)
