#!/usr/bin/env python3
"""What the plug-in itself costs, on graphs that are made to show it: changing shapes, memory, and the time to load."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import onnx
import onnxruntime as ort
import onnxruntime_ep_lanewise as lanewise
from models import normal
from onnxruntime_ep_lanewise._race import speedup, take_turns
from onnxruntime_ep_lanewise._sessions import load, session_options

Shapes = list[tuple[int, int]]  # Of the input x, which each round runs in turn.


def add_and_relu() -> tuple[str, Shapes]:
    return "s = Add(x, x) y = Relu(s)", [(1, 16), (2, 16)]


def lstm() -> tuple[str, Shapes]:
    lines = ["h0 = Tanh(x) c0 = Sigmoid(x)"]
    for t in range(32):
        lines += [f"{gate}p{t} = MatMul(h{t}, w_{gate}) {gate}s{t} = Add({gate}p{t}, x)" for gate in "ifgo"]
        lines += [f"{gate}{t} = {'Tanh' if gate == 'g' else 'Sigmoid'}({gate}s{t})" for gate in "ifgo"]
        lines += [f"kept{t} = Mul(f{t}, c{t}) new{t} = Mul(i{t}, g{t}) c{t + 1} = Add(kept{t}, new{t})"]
        lines += [f"out{t} = Tanh(c{t + 1}) h{t + 1} = Mul(o{t}, out{t})"]
    return " ".join([*lines, "y = Identity(h32)"]), [(1, 16), (2, 16)]


def log_softmaxes() -> tuple[str, Shapes]:
    lines = [f"v{i + 1} = LogSoftmax<axis = {i % 2}>(v{i})" for i in range(200)]
    return " ".join(["v0 = Identity(x)", *lines, "y = Identity(v200)"]), [(1024, 1024)]


def gated_branches() -> tuple[str, Shapes]:
    lines = ["sum0 = Identity(x)"]
    for i in range(64):
        lines += [f"k{i} = Constant<value_float = {1 + i / 64}>() scaled{i} = Mul(x, k{i})"]
        lines += [f"p{i} = MatMul(scaled{i}, w_i) gate{i} = Sigmoid(p{i}) gated{i} = Mul(gate{i}, x)"]
        lines += [f"sum{i + 1} = Add(sum{i}, gated{i})"]
    return " ".join([*lines, "y = Identity(sum64)"]), [(131072, 16)]


def small_layers() -> tuple[str, Shapes]:
    layer = (
        "p{0} = MatMul(v{0}, w_i) t{0} = Tanh(p{0}) s{0} = Sigmoid(t{0}) m{0} = Mul(s{0}, t{0}) v{1} = Add(m{0}, v{0})"
    )
    lines = [layer.format(i, i + 1) for i in range(2000)]
    return " ".join(["v0 = Identity(x)", *lines, "y = Identity(v2000)"]), [(1, 16)]


GRAPHS: dict[str, Callable[[], tuple[str, Shapes]]] = {
    "Add and Relu on 16 or 32 elements, in turn": add_and_relu,
    "An LSTM cell unrolled 32 times, on the same": lstm,
    "LogSoftmax 200 times over alternating axes, on 4 MB": log_softmaxes,
    "The sum of 64 gated branches, on 8 MB": gated_branches,
    "10,000 nodes of small layers": small_layers,
}


def save(body: str, path: Path) -> None:
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 20]> costs (float[rows, columns] x) => (float[?, ?] y) {{ {body} }}'
    )
    for number, gate in enumerate("ifgo"):
        if f"w_{gate}" in body:
            model.graph.initializer.append(onnx.numpy_helper.from_array(normal(16, 16) / (4 + number), f"w_{gate}"))
    onnx.save(model, path)


def register() -> None:
    ort.register_execution_provider_library("lanewise", lanewise.get_library_path())


def load_and_run(path: Path, shapes: Shapes, with_plugin: bool) -> tuple[float, float]:
    """The seconds to load, and the peak of memory in MB. That never falls, so this needs a process of its own."""
    register()
    began = time.perf_counter()
    session = load(path, session_options(1, with_plugin))
    seconds = time.perf_counter() - began
    for shape in 2 * shapes:
        session.run(None, {"x": normal(*shape)})
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return seconds, int(peak.split()[1]) / 1024


def measure(graph: Callable[[], tuple[str, Shapes]], path: Path) -> list[float]:
    body, shapes = graph()
    save(body, path)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        stock, ours = (pool.apply(load_and_run, (path, shapes, with_plugin)) for with_plugin in (False, True))
    sessions = [load(path, session_options(1, with_plugin)) for with_plugin in (False, True)]
    feeds = [{"x": normal(*shape)} for shape in shapes]
    rounds = take_turns(lambda with_plugin: [sessions[with_plugin].run(None, feed) for feed in feeds], seconds=2)
    return [speedup(rounds), ours[1] / stock[1], ours[0] / stock[0]]


def main() -> None:
    register()
    print("| Graph | Speedup | Peak memory over stock's | Time to load over stock's |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, graph in GRAPHS.items():
            ratios = measure(graph, Path(folder, "model.onnx"))
            print(f"| {name} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |", flush=True)


if __name__ == "__main__":
    main()
