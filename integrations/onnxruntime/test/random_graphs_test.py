"""Seeded random graphs against the CPU provider. One session runs each on several shapes."""

import numpy as np
import pytest
from harness import assert_close, claimed, left, normal, parse, stock, with_plugin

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
    feed_sets = [random_feeds(random, inputs, rank, dtype) for _ in range(4)]
    # A group keeps four sets of operators. These shapes follow the pattern of earlier ones, so those are reshaped.
    for feeds in feed_sets[2:]:
        sizes = {size: random.integers(2, 5) if size > 1 and rank < 9 else size for size in (1, 2, 3, 5, 7, 64, 131)}
        feed_sets.append({name: np.resize(x, [sizes[size] for size in x.shape]) for name, x in feeds.items()})
    for feeds in feed_sets:
        assert_close(ours.run(None, feeds), theirs.run(None, feeds), 2e-2 if dtype == np.float16 else 5e-5)


# ---- Attention, among random rearrangements ----


def random_source(random, name, shape):
    """Nodes that make a tensor of this shape, and the shapes of their inputs. They are chosen from the last."""
    lines, constants, inputs = [], {}, {}
    for _ in range(random.integers(6)):
        source, axis, before = f"{name}_", int(random.integers(len(shape))), list(shape)
        kind = random.choice(["Transpose", "Reshape", "Expand", "Slice", "Concat", "Repeat", "Mul"])
        constants[f"{name}shape"] = np.array(shape)
        line = f"{name} = {kind}({source}, {name}shape)"
        if kind == "Transpose":
            permutation = random.permutation(len(shape))
            before = [shape[i] for i in np.argsort(permutation)]
            line = f"{name} = Transpose<perm = {permutation.tolist()}>({source})"
        elif kind == "Reshape":
            before = random.permutation([shape[0] * shape[-1], *shape[1:-1], 1]).tolist()
        elif kind == "Expand":
            before[axis] = 1
        elif kind == "Slice":
            step, extra = int(random.choice([1, 1, 2, -1])), int(random.integers(3))
            before[axis] = shape[axis] * abs(step) + extra
            bounds = (extra, 999) if step > 0 else (-1 - extra, -999)
            constants |= {f"{name}{i}": [number] for i, number in enumerate([*bounds, axis, step])}
            line = f"{name} = Slice({source}, {name}0, {name}1, {name}2, {name}3)"
        elif kind == "Concat":
            before[axis] = int(random.integers(1, shape[axis] + 1))
            inputs[f"{name}past"] = [*shape[:axis], shape[axis] - before[axis], *shape[axis + 1 :]]
            line = f"{name} = Concat<axis = {axis}>({name}past, {source})"
        elif kind == "Repeat":
            times = 2 - shape[axis] % 2
            before[axis] //= times
            constants |= {f"{name}0": [axis + 1], f"{name}1": [*before[: axis + 1], times, *before[axis + 1 :]]}
            line = f"""{name}a = Unsqueeze({source}, {name}0) {name}b = Expand({name}a, {name}1)
                {name} = Reshape({name}b, {name}shape)"""
        else:
            line = f"{name} = Mul({source}, factor)"
        lines.insert(0, line)
        name, shape = source, before
    return lines, constants, inputs | {name: shape}


@pytest.mark.parametrize("seed", range(300))
def test_random_attention(seed):
    random = np.random.default_rng(seed)
    leading = random.choice([1, 2, 4, 6], random.integers(4)).tolist()
    queries, keys, size, value_size = (int(random.choice(sizes)) for sizes in [[1, 4], [1, 6, 70], [2, 8], [3, 8]])
    shapes = {"q": [queries, size], "k": [size, keys], "v": [keys, value_size], "m": [queries, keys]}
    lines, constants, inputs = [], {"factor": -0.7, "flat": [-1]}, {}
    for name, matrix in shapes.items():
        own_lines, own_constants, own_inputs = random_source(random, name, leading + matrix)
        lines, constants, inputs = lines + own_lines, constants | own_constants, inputs | own_inputs
    extra_outputs = [name for name in shapes if name not in inputs and random.random() < 0.2]

    scores = random.choice(["t = Add(s, m)", "u = Tanh(s) t = Sub(u, m)", "u = Add(m, s) t = Mul(u, factor)"])
    lines.append(f"s = MatMul(q, k) {scores} p = Softmax(t) o = MatMul(p, v)")
    lines.append(f"r = Transpose<perm = {random.permutation(len(leading) + 2).tolist()}>(o) y = Reshape(r, flat)")
    declared_inputs = ", ".join(f"float[{','.join('?' * len(shape))}] {name}" for name, shape in inputs.items())
    declared_outputs = ", ".join(f"float[] {name}" for name in ["y", *extra_outputs])
    model = parse(f"({declared_inputs}) => ({declared_outputs}) {{ {' '.join(lines)} }}", **constants)

    ours = with_plugin(model, "faster")
    assert "MatMul" not in left(ours) or not leading  # The runtime makes a Gemm of MatMul and Add of matrices.
    feeds = {name: normal(*shape, seed=i) for i, (name, shape) in enumerate(inputs.items())}
    assert_close(ours.run(None, feeds), stock(model).run(None, feeds))
