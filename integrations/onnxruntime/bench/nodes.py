#!/usr/bin/env python3
"""Races single nodes with the plug-in and without, on long rows, short rows and middle axes."""

import argparse
import re
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import onnxruntime_ep_lanewise as lanewise
from onnxruntime_ep_lanewise._race import speedup, take_turns
from onnxruntime_ep_lanewise._sessions import load, session_options

Shape = tuple[int, ...]

MATRICES: list[Shape] = [(128, 1536), (100000, 4), (100000, 3), (1, 576)]
ROWS: list[tuple[Shape, int]] = [  # A shape, and the axis that the node works along.
    *((shape, 1) for shape in [*MATRICES, (20000, 10), (4096, 49)]),
    ((1, 3000, 4), 1),
    ((1, 4, 8400), 1),
    ((1, 21, 4096), 1),
    ((64, 49, 320), 1),
    ((1024, 1024), 0),
    ((3000, 16, 3), 1),
]
IMAGES: list[Shape] = [(1, 512, 4, 4), (1, 256, 7, 7), (1, 32, 64, 64)]

FUNCTIONS = "Abs Neg Sign Round Ceil Floor Reciprocal Sqrt Exp Log Sin Cos Erf Relu LeakyRelu Elu Selu Sigmoid"
FUNCTIONS += " HardSigmoid HardSwish Tanh Softplus Mish Gelu"
ARITHMETIC = "Add Sub Mul Div Pow Min Max PRelu"
REDUCTIONS = "ReduceSum ReduceMean ReduceMin ReduceMax ReduceL1 ReduceL2 ReduceSumSquare"


@dataclass(frozen=True)
class Node:
    kind: str  # The row of the table that it counts towards.
    body: str  # In ONNX's text format, from x and perhaps b to y.
    inputs: dict[str, Shape]
    weights: dict[str, Shape] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.body} on {' and '.join(str(list(shape)) for shape in self.inputs.values())}"


def nodes() -> Iterator[Node]:
    for shape in (MATRICES[0], MATRICES[1], MATRICES[3]):
        yield from (Node("Functions", f"y = {op}(x)", {"x": shape}) for op in FUNCTIONS.split())
    for shape in MATRICES:
        for other in (shape, shape[1:], (shape[0], 1)):
            yield from (Node("Arithmetic", f"y = {op}(x, b)", {"x": shape, "b": other}) for op in ARITHMETIC.split())
            yield Node("Conditions", "c = Less(x, b) y = Where(c, x, b)", {"x": shape, "b": other})
    for shape, axis in ROWS:
        where = "the last axis" if axis == len(shape) - 1 else "another axis"
        for op in ("Softmax", "LogSoftmax"):
            yield Node(f"Softmax along {where}", f"y = {op}<axis = {axis}>(x)", {"x": shape})
        for op in REDUCTIONS.split():
            # The plug-in leaves a plain reduction that stands alone, so each has a neighbour.
            reduction = f"axes = Constant<value_ints = [{axis}]>() r = {op}(x, axes) y = Neg(r)"
            yield Node(f"Reductions along {where}", reduction, {"x": shape})
        if axis == len(shape) - 1:
            row = shape[axis:]
            yield Node("Norms", "y = LayerNormalization(x, w, s)", {"x": shape}, {"w": row, "s": row})
            yield Node("Norms", "y = RMSNormalization(x, w)", {"x": shape}, {"w": row})
    for shape in IMAGES:
        yield Node("Norms", "y = InstanceNormalization(x, w, s)", {"x": shape}, {"w": shape[1:2], "s": shape[1:2]})


def measure(node: Node, path: Path, seconds: float) -> float:
    """Both sides read and write the same bound buffers, so neither pays for fresh pages or has a luckier address."""
    random = np.random.default_rng(1)
    feeds, weights = (
        {name: random.uniform(0.1, 4, shape).astype(np.float32) for name, shape in shapes.items()}
        for shapes in (node.inputs, node.weights)
    )
    inputs = ", ".join(f"float{list(shape)} {name}" for name, shape in node.inputs.items())
    output = f"float[{', '.join('?' * len(node.inputs['x']))}] y"
    model = onnx.parser.parse_model(
        f'<ir_version: 11, opset_import: ["": 23]> node ({inputs}) => ({output}) {{ {node.body} }}'
    )
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    onnx.save(model, path)

    sessions = [load(path, session_options(1, with_plugin)) for with_plugin in (False, True)]
    stock, ours = (session.run(None, feeds)[0] for session in sessions)
    np.testing.assert_allclose(ours, stock, rtol=1e-3, atol=1e-3, err_msg=str(node))
    bindings = [session.io_binding() for session in sessions]
    for binding in bindings:
        for name, array in feeds.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output("y", "cpu", 0, np.float32, stock.shape, stock.ctypes.data)
    return speedup(take_turns(lambda side: sessions[side].run_with_iobinding(bindings[side]), seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", type=re.compile, default="", help="a regular expression for the nodes")
    parser.add_argument("--seconds", type=float, default=0.1, help="how long each node is timed")
    arguments = parser.parse_args()
    ort.register_execution_provider_library("lanewise", lanewise.get_library_path())

    by_kind: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for node in nodes():
            if arguments.filter.search(str(node)):
                ratio = measure(node, Path(folder, "node.onnx"), arguments.seconds)
                by_kind.setdefault(node.kind, []).append(ratio)
                print(f"{ratio:6.2f}  {node}", flush=True)
    print("\n| Nodes | Cases | Median speedup | Lowest |\n|---|--:|--:|--:|")
    for kind, ratios in by_kind.items():
        print(f"| {kind} | {len(ratios)} | {statistics.median(ratios):.2f} | {min(ratios):.2f} |")


if __name__ == "__main__":
    main()
