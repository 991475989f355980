"""keep_attention, against PyTorch's own result for the program that it was given."""

import subprocess
import sys
import warnings

import pytest
import torch
import torch.nn.functional as F
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from executorch_lanewise import keep_attention

LLAMA, OWN, APART = "llama.custom_sdpa", "lanewise.attention", "aten.scaled_dot_product_attention"


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def tensors(queries=5, keys=7, batch=(1,), heads=(2,), key_heads=None, value_size=8, dtype=torch.float32):
    torch.manual_seed(0)
    of_keys = (*batch, *(key_heads or heads), keys)
    shapes = [(*batch, *heads, queries, 8), (*of_keys, 8), (*of_keys, value_size)]
    return [torch.randn(shape, dtype=dtype) for shape in shapes]


def visible(*shape):
    """Some keys are hidden, and all of those of the last row."""
    mask = torch.rand(shape, generator=torch.Generator().manual_seed(1)) > 0.3
    mask[..., -1, :] &= shape[-2] == 1
    return mask


def bias(*shape):
    return torch.linspace(-2, 2, shape[-1]).expand(shape).masked_fill(~visible(*shape), -torch.inf)


def sdpa(**options):
    return lambda *inputs: F.scaled_dot_product_attention(*inputs, **options)


def repeating(query, key, value):
    """As transformers spells grouped heads, between projections and the layer's output."""
    query, key, value = (tensor.transpose(1, 2) for tensor in (query, key, value))
    key, value = (t[:, :, None].expand(1, 2, 3, -1, 8).reshape(1, 6, -1, 8) for t in (key, value))
    return F.scaled_dot_product_attention(query, key, value, is_causal=True).transpose(1, 2).reshape(1, -1, 48)


def tiling(query, key, value):
    """Like repeating, but head h is key head h % 2. So it is no grouping."""
    key, value = (t[:, None].expand(1, 3, 2, -1, 8).reshape(1, 6, -1, 8) for t in (key, value))
    return F.scaled_dot_product_attention(query, key, value)


def viewing(query, key, value, mask):
    return F.scaled_dot_product_attention(query, key, value, mask).contiguous().view(2, -1)


def branching(query, key, value):
    return torch.cond(query.sum() < 1e9, sdpa(), sdpa(is_causal=True), (query, key, value))


def by_tokens(inputs):
    return [tensor.transpose(1, 2).contiguous() for tensor in inputs]


CASES = {
    "more keys": (LLAMA, sdpa(), tensors()),
    "fewer keys": (LLAMA, sdpa(scale=0.7), tensors(keys=3)),
    "causal with more keys": (LLAMA, sdpa(is_causal=True), tensors()),
    "causal with fewer keys": (LLAMA, sdpa(is_causal=True), tensors(keys=3)),
    "grouped heads": (LLAMA, sdpa(enable_gqa=True), tensors(batch=(2,), heads=(6,), key_heads=(2,))),
    "repeated heads": (LLAMA, repeating, by_tokens(tensors(keys=5, heads=(6,), key_heads=(2,)))),
    "tiled heads": (LLAMA, tiling, tensors(heads=(6,), key_heads=(2,))),
    "rank 3": (LLAMA, sdpa(), tensors(batch=())),
    "rank 2": (LLAMA, sdpa(), [*tensors(batch=(), heads=()), visible(5, 7)]),
    "padding": (LLAMA, sdpa(), [*tensors(), visible(1, 1, 1, 7)]),
    "a row that sees nothing": (LLAMA, viewing, [*tensors(), visible(1, 1, 5, 7)]),
    "one bias, in BF16": (LLAMA, sdpa(), [*tensors(dtype=torch.bfloat16), bias(5, 7).bfloat16()]),
    "a body": (LLAMA, branching, tensors()),
    "padding of each entry": (OWN, sdpa(), [*tensors(batch=(2,)), visible(2, 1, 5, 7)]),
    "a bias of each head, in F16": (OWN, sdpa(), [*tensors(dtype=torch.half), bias(1, 2, 5, 7).half()]),
    "narrow values": (OWN, sdpa(is_causal=True), tensors(value_size=4)),
    "narrow values and fewer keys": (OWN, sdpa(is_causal=True), tensors(keys=3, value_size=4)),
    "as_strided afterwards": (APART, lambda *inputs: sdpa()(*inputs).as_strided((4, 8), (8, 1)), tensors()),
    "F64": (APART, sdpa(), tensors(dtype=torch.float64)),
    "a negative scale": (APART, sdpa(scale=-1.0), tensors()),
    "rank 5": (APART, sdpa(), tensors(batch=(2, 2))),
    "one batch entry of keys": (APART, sdpa(), [tensors(batch=(2,))[0], *tensors()[1:]]),
}


def keep(function, inputs, shapes=None, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        program = torch.export.export(Function(function), tuple(inputs), dynamic_shapes=shapes and [tuple(shapes)])
        program = keep_attention(program, **options)
    return program, [str(warning.message) for warning in caught if "scaled_dot_product" in str(warning.message)]


def operators(program):
    graphs = (module.graph for module in program.graph_module.modules() if hasattr(module, "graph"))
    return {str(node.target).rpartition(".")[0] for graph in graphs for node in graph.nodes}


def lowered(program, partitioners=()):
    return to_edge_transform_and_lower(program, partitioner=list(partitioners)).to_executorch().buffer


def assert_close(actual, expected):
    tolerance = {torch.bfloat16: 2e-2, torch.half: 2e-3}.get(expected.dtype, 2e-6)
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize(("operator", "function", "inputs"), CASES.values(), ids=CASES)
def test_gives_pytorchs_result(registered, operator, function, inputs):
    program, notes = keep(function, inputs)
    assert operators(program) & {LLAMA, OWN, APART} == {operator}
    assert len(notes) == (operator != LLAMA)
    assert all(("runs only with Lanewise" in note) == (operator == OWN) and "because" in note for note in notes)
    assert_close(program.module()(*inputs), function(*inputs))
    if operator != APART:
        method = Runtime.get().load_program(lowered(program)).load_method("forward")
        assert_close(method.execute(inputs)[0], function(*inputs))


def test_skips_the_models_own_transposes_and_repeats():
    program, _ = keep(*CASES["repeated heads"][1:])
    assert operators(program) - {""} <= {LLAMA, "aten.view"}


@pytest.mark.parametrize("is_causal", [False, True])
def test_takes_either_length_as_the_longer(registered, is_causal):
    queries, keys = (torch.export.Dim(name, max=80) for name in ("queries", "keys"))
    program, _ = keep(sdpa(is_causal=is_causal), tensors(), [{2: queries}, {2: keys}, {2: keys}])
    method = Runtime.get().load_program(lowered(program, [XnnpackPartitioner()])).load_method("forward")
    for inputs in (tensors(70, 3), tensors(1, 80), tensors(9, 9)):
        assert_close(method.execute(inputs)[0], sdpa(is_causal=is_causal)(*inputs))


def test_a_file_without_our_operator_runs_on_stock(tmp_path):
    def both(query, key, value, shared, of_each_head):
        return sdpa()(sdpa()(query, key, value, shared), key, value, of_each_head)

    inputs = [*tensors(), visible(5, 7), bias(2, 5, 7)]
    program, notes = keep(both, inputs, own_operator=False)
    assert notes == [
        "1 of 2 calls of scaled_dot_product_attention: left for ExecuTorch to take apart, "
        "because the mask may differ between batch entries or heads"
    ]
    (tmp_path / "model.pte").write_bytes(lowered(program, [XnnpackPartitioner()]))
    torch.save((inputs, both(*inputs)), tmp_path / "example.pt")
    script = """if True:
        import torch
        from executorch.extension.llm.custom_ops import custom_ops
        from executorch.runtime import Runtime
        inputs, expected = torch.load("example.pt")
        method = Runtime.get().load_program("model.pte").load_method("forward")
        torch.testing.assert_close(method.execute(inputs)[0], expected)"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_leaves_the_given_program_as_it_was():
    program = torch.export.export(Function(sdpa()), tuple(tensors()))
    before = str(program)
    keep_attention(program)
    assert str(program) == before


def test_says_when_there_is_nothing_to_keep():
    assert "has no scaled_dot_product_attention" in keep(torch.tanh, tensors()[:1])[1][0]
    with pytest.raises(TypeError, match=r"result of torch\.export\.export, not a Function"):
        keep_attention(Function(torch.tanh))


@pytest.mark.parametrize(("is_causal", "queries", "keys"), [(True, 2, 1), (False, 2, 1), (False, 1, 0)])
def test_a_dynamic_length_below_two(registered, is_causal, queries, keys):
    length = {2: torch.export.Dim("keys", max=40)}
    program, _ = keep(sdpa(is_causal=is_causal), tensors(queries), [None, length, length])
    method = Runtime.get().load_program(lowered(program)).load_method("forward")
    inputs = tensors(queries, keys)
    assert_close(method.execute(inputs)[0], sdpa(is_causal=is_causal)(*inputs))
