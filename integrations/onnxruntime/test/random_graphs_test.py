"""Seeded random graphs against the CPU provider. One session runs each on several shapes."""

import numpy as np
import pytest
from harness import assert_close, claimed, normal, parse, stock, with_plugin

# Rounding errors must not grow from node to node, or no tolerance would be both safe and strict. So each formula is
# smooth and of moderate gain: the steps see only the graph's inputs, and divisors and radicands stay away from zero.
FORMULAS = [
    *(f"y = {op}(a)" for op in ["Abs", "Neg", "Relu", "Sigmoid", "Tanh", "Erf", "Sin", "Cos", "Softplus", "Gelu"]),
    *(f"y = {op}(a)" for op in ["Elu", "LeakyRelu", "HardSigmoid", "HardSwish", "Mish"]),
    *(f"y = {op}(a, b)" for op in ["Add", "Add", "Sub", "Min", "Max"]),
    "y = Mean(a, b, c)",
    "y = Mul(a, half)",
    "y = Clip(a, half, two)",
    "t = Tanh(a) y = Mul(t, b)",
    "t = Sigmoid(a) y = Mul(a, t)",
    "t = Cos(a) y = Exp(t)",
    "t = Abs(b) u = Add(t, two) y = Div(a, u)",
    "t = Pow(a, two) u = Add(t, two) y = Sqrt(u)",
    "t = Abs(a) u = Add(t, half) y = Log(u)",
    "t = Less(in0, in1) y = Where(t, a, b)",
    "t = Round(in0) u = Round(in1) v = Equal(t, u) y = Where(v, a, b)",
    "t = Floor(in2) y = Add(a, t)",
    "y = Softmax<axis = AXIS>(a)",
    "y = LogSoftmax<axis = AXIS>(a)",
    "y = ReduceMean(a, AXES)",
    "y = ReduceMax(a, AXES)",
    "t = ReduceMin<keepdims = 0>(a, first) y = Add(t, a)",
    "t = ReduceMean(a, AXES) u = Sub(a, t) v = Mul(u, u) w = ReduceMean(v, AXES) p = Add(w, half) q = Sqrt(p)"
    " y = Div(u, q)",
    "t = Shape(a) u = Expand(a, t) y = Neg(u)",  # Nodes that stay with the runtime.
]
INPUTS = 20  # More than one fused graph takes.


def random_model(random, rank, dtype):
    values, lines = [f"in{i}" for i in range(random.choice([3, 4, INPUTS]))], []
    inputs, unread = list(values), set()
    for index in range(random.choice([2, 5, 12, 40, 90])):
        names = {name: f"{name}{index}" for name in "tuvwpqy"}
        names |= {name: values[-1] if random.random() < 0.4 else random.choice(values) for name in "abc"}
        axis = random.integers(rank) if random.random() < 0.3 else rank - 1
        names |= {"AXIS": str(axis - rank * random.integers(2)), "AXES": f"axes{axis}"}
        words = random.choice(FORMULAS).replace("(", " ( ").replace(")", " ) ").replace(",", " , ").replace(">", " > ")
        used = [names.get(word, word) for word in words.split()]
        lines.append(" ".join(used))
        unread = unread - set(used) | {names["y"]}
        values.append(names["y"])

    outputs = sorted(unread | {value for value in values[len(inputs) :] if random.random() < 0.1})
    element = "float" if dtype == np.float32 else "float16"
    dims = ",".join("?" * rank) if random.random() < 0.5 else ""
    declared_inputs = ", ".join(f"{element}[{dims}] {name}" for name in inputs)
    declared_outputs = ", ".join(f"{element}[] {name}" for name in outputs)
    constants = {"half": dtype(0.5), "two": dtype(2), "first": [0]} | {f"axes{i}": [i] for i in range(rank)}
    return parse(f"({declared_inputs}) => ({declared_outputs}) {{ {' '.join(lines)} }}", **constants), inputs


def random_feeds(random, inputs, rank, dtype):
    shape = random.choice([1, 2, 3, 5], rank) if rank < 9 else np.full(rank, 2)
    shape[-1] = random.choice([1, 7, 64, 131]) if rank < 9 else 2
    broadcast_share = random.choice([0, 0.3])
    return {
        name: normal(*np.where(random.random(rank) < broadcast_share, 1, shape), dtype=dtype, seed=seed)
        for seed, name in enumerate(inputs)
    }


@pytest.mark.parametrize("seed", range(300))
def test_random_graph(seed):
    random = np.random.default_rng(seed)
    rank, dtype = random.choice([1, 2, 3, 3, 4, 4, 10]), np.float16 if seed % 5 == 0 else np.float32
    model, inputs = random_model(random, rank, dtype)
    ours, theirs = with_plugin(model, "faster" if seed % 3 == 0 else "all"), stock(model)
    assert seed % 3 == 0 or claimed(ours)
    for _ in range(3):
        feeds = random_feeds(random, inputs, rank, dtype)
        assert_close(ours.run(None, feeds), theirs.run(None, feeds), 2e-2 if dtype == np.float16 else 5e-5)
