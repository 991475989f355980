"""Rewrites each scaled_dot_product_attention of an exported program as one operator that ExecuTorch keeps whole.

PyTorch's tensors are [batch, heads, tokens, size], and those of both target operators [batch, tokens, heads, size].
"""

import functools
import math
import operator
import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import torch
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401  Defines llama::custom_sdpa.
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true as surely
from torch.utils._sympy.value_ranges import ValueRanges, bound_sympy

from . import _operator

aten = torch.ops.aten

MOST_HEAD_SIZE = 512  # LW_MAX_HEAD_SIZE


def shape_of(node: Node) -> Any:
    return node.meta["val"].shape


def same(sizes: Any, others: Any) -> bool:
    return len(sizes) == len(others) and all(surely(a == b) for a, b in zip(sizes, others, strict=True))


def source_of(node: Node | None, *targets: Any) -> Node | None:
    """The input of a node that is one of these operators."""
    return node.args[0] if node is not None and node.target in targets else None


def swaps_heads_and_tokens(node: Node) -> bool:
    if node.target not in (aten.transpose.int, aten.permute.default) or len(shape_of(node)) != 4:
        return False
    if node.target == aten.transpose.int:
        return {axis % 4 for axis in node.args[1:]} == {1, 2}
    return [axis % 4 for axis in node.args[1]] == [0, 2, 1, 3]


def without_copies(node: Node) -> Node:
    while (source := source_of(node, aten.clone.default, aten.alias.default)) is not None:
        node = source
    return node


def before_repeating(node: Node) -> Node:
    """The heads before each was repeated for its group, by unsqueeze, expand and reshape. Otherwise the node itself."""
    grouped = source_of(without_copies(node), aten.view.default, aten._unsafe_view.default)
    unsqueezed = source_of(grouped and without_copies(grouped), aten.expand.default)
    heads = source_of(unsqueezed, aten.unsqueeze.default)
    if heads is None or len(shape_of(heads)) != 4 or len(shape_of(grouped)) != 5:
        return node
    (batch, count, tokens, size), group = shape_of(heads), shape_of(grouped)[2]
    steps = {unsqueezed: (count, 1), grouped: (count, group), node: (count * group,)}
    return heads if all(same(shape_of(n), (batch, *axes, tokens, size)) for n, axes in steps.items()) else node


@dataclass
class Attention:
    """The arguments of scaled_dot_product_attention."""

    query: Node
    key: Node
    value: Node
    attn_mask: Node | None = None
    dropout_p: float = 0.0
    is_causal: bool = False
    scale: float | None = None
    enable_gqa: bool = False

    def why_no_operator_fits(self) -> str | None:
        query, key, value = (shape_of(node) for node in (self.query, self.key, self.value))
        if self.query.meta["val"].dtype not in (torch.float32, torch.float16, torch.bfloat16):
            return "the type is not F32, F16 or BF16"
        if self.dropout_p != 0:
            return "there is dropout"
        if self.is_causal and self.attn_mask is not None:
            return "it is causal and also has a mask"
        if not 2 <= len(query) == len(key) == len(value) <= 4:
            return "the ranks differ or are above 4"
        if not (same(query[:-3], key[:-3]) and same(key[:-1], value[:-1])):
            return "the batch or the values' heads broadcast"
        if len(query) > 2 and not (surely(query[-3] == key[-3]) or surely(query[-3] % key[-3] == 0)):
            return "the queries' heads broadcast"
        if not all(isinstance(size, int) and size <= MOST_HEAD_SIZE for size in (query[-1], value[-1])):
            return f"the size of a head is dynamic or above {MOST_HEAD_SIZE}"
        if isinstance(self.scale, Node) or not (self.scale is None or 0 < self.scale < math.inf):
            return "the scale is not a positive constant"
        return None

    def why_llama_does_not_fit(self) -> str | None:
        if shape_of(self.query)[-1] != shape_of(self.value)[-1]:
            return "the values have another size than the keys"
        if self.attn_mask is not None and not all(surely(size == 1) for size in shape_of(self.attn_mask)[:-2]):
            return "the mask may differ between batch entries or heads"
        return None


class Rewriter:
    """Rewrites the nodes of one graph, in their order. What several of them need, such as a mask, is made once."""

    def __init__(self, graph: Any, ranges: dict[Any, Any]) -> None:
        self.graph = graph
        # PyTorch traces a dynamic size as if it were at least 2, but the program then also takes 0 and 1.
        self.ranges = {size: ValueRanges(0, r.upper) if r.lower == 2 else r for size, r in ranges.items()}
        self.add = functools.cache(lambda target, *args, **options: graph.call_function(target, args, options))

    def size(self, node: Node, axis: int) -> Any:
        size = shape_of(node)[axis]
        return size if isinstance(size, int) else self.add(aten.sym_size.int, node, axis % len(shape_of(node)))

    def has_keys_for(self, call: Attention, queries: Any) -> bool:
        """Whether the call has at least that many keys in every run."""
        extra = shape_of(call.key)[-2] - queries
        return bool((extra if isinstance(extra, int) else bound_sympy(extra.node.expr, self.ranges).lower) >= 0)

    def by_tokens(self, node: Node) -> Node:
        """A projection gives this order, which the model then transposes. So mostly there is only that to skip."""
        if swaps_heads_and_tokens(without_copies(node)):
            return self.add(aten.contiguous.default, without_copies(node).args[0])
        for _ in range(4 - len(shape_of(node))):
            node = self.add(aten.unsqueeze.default, node, 0)
        return self.add(aten.contiguous.default, self.add(aten.transpose.int, node, 1, 2))

    def causal_mask(self, queries: Any, keys: Any) -> Node:
        rows, columns = (self.add(aten.arange.default, count) for count in (queries, keys))
        return self.add(aten.ge.Tensor, self.add(aten.unsqueeze.default, rows, 1), columns)

    def call_llama(self, call: Attention, tensors: list[Node], scale: float) -> Node:
        """Its mask is a matrix of floats to add. Without one, it sees the first `start + queries` keys."""
        queries, keys = self.size(call.query, -2), self.size(call.key, -2)
        sdpa = functools.partial(self.add, torch.ops.llama.custom_sdpa.default, *tensors)
        if call.attn_mask is None and self.has_keys_for(call, shape_of(call.query)[-2]):
            start = 0 if call.is_causal else self.difference(call.key, call.query)
            return sdpa(start, None, 0.0, call.is_causal, scale)
        if call.attn_mask is None:
            matrix = self.as_added(self.causal_mask(queries, keys)) if call.is_causal else self.zeros(queries, keys)
            result = sdpa(0, matrix, 0.0, False, scale)
            return result if self.has_keys_for(call, 1) else self.zero_blind_rows(result, matrix)

        mask, is_bool = call.attn_mask, call.attn_mask.meta["val"].dtype == torch.bool
        for _ in shape_of(mask)[:-2]:
            mask = self.add(aten.squeeze.dim, mask, 0)
        mask = self.add(aten.expand.default, mask, (queries, keys))
        added = self.as_added(mask) if is_bool else self.add(aten.to.dtype, mask, torch.float32)
        return self.zero_blind_rows(sdpa(0, self.add(aten.contiguous.default, added), 0.0, False, scale), added)

    def zero_blind_rows(self, result: Node, added: Node) -> Node:
        """llama's operator gives NaN for a row that sees no key, where PyTorch gives zeros."""
        visible = self.add(aten.ne.Scalar, added, -math.inf)
        sees_a_key = self.add(aten.unsqueeze.default, self.add(aten.any.dim, visible, 1, True), 2)
        return self.add(aten.where.ScalarOther, sees_a_key, result, 0.0)

    def difference(self, key: Node, query: Node) -> Any:
        """How many more keys there are than queries."""
        extra = shape_of(key)[-2] - shape_of(query)[-2]
        if isinstance(extra, int) or surely(extra == 0):
            return int(extra)
        return self.add(operator.sub, self.size(key, -2), self.size(query, -2))

    def zeros(self, *sizes: Any) -> Node:
        return self.add(aten.zeros.default, sizes, dtype=torch.float32)

    def as_added(self, visible: Node) -> Node:
        return self.add(aten.where.ScalarOther, visible, self.zeros(1), -math.inf)

    def call_own(self, call: Attention, tensors: list[Node], scale: float) -> Node:
        """It is causal only with at least as many keys as queries."""
        mask, is_causal = call.attn_mask, call.is_causal
        if is_causal and not self.has_keys_for(call, shape_of(call.query)[-2]):
            mask, is_causal = self.causal_mask(self.size(call.query, -2), self.size(call.key, -2)), False
        return self.add(
            _operator.attention, *tensors, mask and self.add(aten.contiguous.default, mask), is_causal, scale
        )

    def replace(self, node: Node, call: Attention, is_llama: bool) -> None:
        with self.graph.inserting_before(node):
            cache = [before_repeating(call.key), before_repeating(call.value)]
            if not same(shape_of(cache[0])[:-1], shape_of(cache[1])[:-1]):
                cache = [call.key, call.value]
            tensors = [self.by_tokens(tensor) for tensor in (call.query, *cache)]
            scale = call.scale or 1 / math.sqrt(shape_of(call.query)[-1])
            by_tokens = (self.call_llama if is_llama else self.call_own)(call, tensors, scale)
            by_heads = self.add(aten.transpose.int, by_tokens, 1, 2)
            for _ in range(4 - len(shape_of(node))):
                by_heads = self.add(aten.squeeze.dim, by_heads, 0)
        # A later attention may read either of these, and will ask for its shape.
        by_heads.meta["val"] = node.meta["val"]
        for user in filter(swaps_heads_and_tokens, list(node.users)):
            by_tokens.meta["val"] = user.meta["val"]
            user.replace_all_uses_with(by_tokens)
        node.replace_all_uses_with(by_heads)


def rewrite(program: Any, own_operator: bool) -> Any:
    if not isinstance(program, torch.export.ExportedProgram):
        raise TypeError(f"keep_attention takes the result of torch.export.export, not a {type(program).__name__}")
    ranges = program.range_constraints
    # This makes a copy in which no tensor is changed in place, so a node may be replaced by any with its values.
    program = program.run_decompositions({})
    notes: Counter[str] = Counter()
    found = 0
    for module in program.graph_module.modules():  # The bodies of torch.cond too.
        if not isinstance(module, torch.fx.GraphModule):
            continue
        rewriter = Rewriter(module.graph, ranges)
        by_strides = module.graph.find_nodes(op="call_function", target=aten.as_strided.default)
        for node in module.graph.find_nodes(op="call_function", target=aten.scaled_dot_product_attention.default):
            found += 1
            call = Attention(*node.args, **node.kwargs)
            why_not_llama = call.why_llama_does_not_fit()
            why_not_strides = any(node < later for later in by_strides) and "a later as_strided may rely on its strides"
            if why := call.why_no_operator_fits() or why_not_strides or (not own_operator and why_not_llama):
                notes[f"left for ExecuTorch to take apart, because {why}"] += 1
                continue
            if why_not_llama:
                notes[f"now lanewise::attention, so the file runs only with Lanewise, because {why_not_llama}"] += 1
            rewriter.replace(node, call, is_llama=not why_not_llama)
        # Strides have changed, so what was a view may now need a copy.
        for target in (aten.view.default, aten._unsafe_view.default):
            for node in module.graph.find_nodes(op="call_function", target=target):
                node.target = aten.reshape.default
        module.graph.eliminate_dead_code()
        module.recompile()

    if found == 0:
        message = (
            "the program has no scaled_dot_product_attention; in transformers, attn_implementation='sdpa' gives it"
        )
        warnings.warn(message, stacklevel=3)
    for note, count in notes.items():
        warnings.warn(f"{count} of {found} calls of scaled_dot_product_attention: {note}", stacklevel=3)
    return program.run_decompositions({})  # Traces the new nodes, which gives them their shapes.
