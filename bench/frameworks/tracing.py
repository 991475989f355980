"""Turns a PyTorch function into a fused operator, node for node, so that both sides of a race run one text."""

from collections.abc import Callable, Sequence
from ctypes import POINTER, Structure, byref, c_float, c_int, c_int32, c_size_t, c_uint32, c_void_p

import torch

from bench.frameworks.binding import Format, Lanewise, Layout, Run, layout_of

INPUT, CONSTANT, UNARY, BINARY, REDUCE, SOFTMAX = 0, 1, 2, 3, 7, 8  # Of lw_node_kind.
BINARY_NAMES = {"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide"}


class Node(Structure):
    _fields_ = [("kind", c_int), ("function", c_int32), ("operands", c_uint32 * 3), ("params", c_float * 3)]


class Graph(Structure):
    _fields_ = [
        ("input_count", c_size_t),
        ("node_count", c_size_t),
        ("output_count", c_size_t),
        ("nodes", POINTER(Node)),
        ("outputs", POINTER(c_uint32)),
    ]


def trace(lanewise: Lanewise, function: Callable[..., object]) -> Graph:
    """The function returns a tuple, and reduces only along the last axis."""
    nodes: list[Node] = []
    indices: dict[object, int] = {}

    def add(kind: int, number: int = 0, operands: Sequence[int] = (), params: Sequence[float] = ()) -> int:
        nodes.append(Node(kind, number, tuple(operands), tuple(params)))
        return len(nodes) - 1

    def operand(value: object) -> int:
        return add(CONSTANT, params=[value]) if isinstance(value, int | float) else indices[value]

    *steps, result = torch.fx.symbolic_trace(function).graph.nodes
    for step in steps:
        name = getattr(step.target, "__name__", step.target)
        if step.op == "placeholder":
            indices[step] = add(INPUT, len(nodes))
        elif name in BINARY_NAMES:
            indices[step] = add(BINARY, lanewise.binary_kinds[BINARY_NAMES[name]], [*map(operand, step.args)])
        elif name in lanewise.reduce_kinds:
            indices[step] = add(REDUCE, lanewise.reduce_kinds[name], [operand(step.args[0])])
        elif name == "softmax":
            indices[step] = add(SOFTMAX, 0, [operand(step.args[0])], [1])
        else:
            indices[step] = add(UNARY, lanewise.unary_kinds[name], [operand(step.args[0])], step.args[1:])
    outputs = [*map(operand, result.args[0])]
    input_count = sum(step.op == "placeholder" for step in steps)
    node_array, output_array = (Node * len(nodes))(*nodes), (c_uint32 * len(outputs))(*outputs)
    return Graph(input_count, len(nodes), len(outputs), node_array, output_array)


def fused(
    lanewise: Lanewise, function: Callable[..., object], datatype: str, sides: Sequence[Sequence[torch.Tensor]]
) -> Run:
    """`sides` are the inputs and the outputs, which all have this type."""
    formats = [(Format * len(side))(*[lanewise.format(datatype)] * len(side)) for side in sides]
    layouts = [(Layout * len(side))(*(layout_of(t.shape, t.stride()) for t in side)) for side in sides]
    pointers = [(c_void_p * len(side))(*(t.data_ptr() for t in side)) for side in sides]
    return lanewise.operator("fused_nd", [byref(trace(lanewise, function)), *formats], layouts, pointers)
