"""Races fused graphs against the kernels that torch.compile generates, on chains of bench/fused_cells.cc."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import TypeAlias
from unittest.mock import patch

import torch
from torch._inductor.codecache import PyCodeCache

from bench.frameworks.binding import Lanewise, Run
from bench.frameworks.pytorch_cells import DTYPES, TOLERANCES
from bench.frameworks.race import Race
from bench.frameworks.tracing import fused

Tensor: TypeAlias = torch.Tensor
Tensors: TypeAlias = tuple[torch.Tensor, ...]
Chain: TypeAlias = Callable[..., Tensors]

# [tokens, channels], [heads, queries, keys] and [heads, tokens, head size].
SIZES = {
    "row": ((1, 2048), (8, 1, 256), (32, 1, 64)),
    "l2": ((32, 1536), (12, 64, 64), (12, 64, 64)),
    "large": ((1500, 1536), (12, 448, 448), (24, 1500, 64)),
}


def bias_gelu(x: Tensor, bias: Tensor) -> Tensors:
    t = x + bias
    return (t * 0.5 * (1 + torch.erf(t * 0.70710678)),)


def gated_silu(gate: Tensor, up: Tensor) -> Tensors:
    return (gate * torch.sigmoid(gate) * up,)


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor) -> Tensors:
    h = x + residual
    return h, h * torch.rsqrt(torch.mean(h * h, -1, keepdim=True) + 1e-6) * weight


def masked_softmax(x: Tensor, mask: Tensor) -> Tensors:
    return (torch.softmax(x * 0.125 + mask, -1),)


def rotary_halves(low: Tensor, high: Tensor, cos: Tensor, sin: Tensor) -> Tensors:
    return low * cos - high * sin, high * cos + low * sin


def rotary(x: Tensor, cos: Tensor, sin: Tensor) -> Tensors:
    """x * cos + rotate_half(x) * sin, for torch.compile. Lanewise takes the halves as layouts."""
    low, high = x.chunk(2, -1)
    return (torch.cat(rotary_halves(low, high, cos, sin), -1),)


def six_cheap(x: Tensor, residual: Tensor, scale: Tensor, shift: Tensor) -> Tensors:
    return (torch.clamp(x * scale + shift + residual, 0, 6) * 0.5 + 1,)


def generated_kernels(chain: Chain, inputs: list[Tensor]) -> tuple[Run, Tensors]:
    """Calls only the compiled C++, on buffers that stay: torch.compile's guards and allocations are not timed."""
    torch.compiler.reset()  # Or it gives up on a function after eight shapes.
    compiled = torch.compile(chain, dynamic=False, fullgraph=True)
    compiled(*inputs)
    calls: list[Run] = []

    def record(kernel: Callable[..., object], *buffers: Tensor) -> None:
        calls.append(partial(kernel, *buffers))

    # The generated Python finds its kernels among its module's globals. For one call, each is a recorder instead.
    with ExitStack() as patches:
        for module in PyCodeCache.modules:
            kernels = {name: partial(record, f) for name, f in vars(module).items() if name.startswith("cpp_fused")}
            patches.enter_context(patch.dict(vars(module), kernels))
        outputs = compiled(*inputs)
    if not calls:
        raise RuntimeError(f"found no C++ kernel that torch.compile made for {chain.__name__}")
    return calls[0] if len(calls) == 1 else lambda: [call() for call in calls], outputs


def race(lanewise: Lanewise, chain: Chain, shapes: list[tuple[int, ...]], datatype: str) -> Race:
    inputs = [torch.empty(shape).uniform_(-2, 2).to(DTYPES[datatype]) for shape in shapes]
    if chain is masked_softmax:
        inputs[0] *= 20
        inputs[1] = torch.zeros_like(inputs[1]).masked_fill(inputs[1] < 0, -math.inf)
    peer, outputs = generated_kernels(chain, inputs)
    if chain is rotary:
        halves = [[*inputs[0].chunk(2, -1), *inputs[1:]], outputs[0].chunk(2, -1)]
        run = fused(lanewise, rotary_halves, datatype, halves)
    else:
        run = fused(lanewise, chain, datatype, [inputs, outputs])
    # Any earlier output counts as traffic, like an input.
    return Race(run, peer, [*inputs, *outputs[:-1]], outputs[-1], tolerance=TOLERANCES[datatype])


def cells(lanewise: Lanewise) -> Iterator[tuple[str, Callable[[], Race]]]:
    for datatype in ("f32", "f16", "bf16"):
        for size, (matrix, scores, heads) in SIZES.items():
            row, table = matrix[1:], (heads[1], heads[2] // 2)
            input_shapes: dict[Chain, list[tuple[int, ...]]] = {
                bias_gelu: [matrix, row],
                gated_silu: [matrix, matrix],
                add_rms_norm: [matrix, matrix, row],
                masked_softmax: [scores, scores[1:]],
                rotary: [heads, table, table],
                six_cheap: [matrix, matrix, row, row],
            }
            for chain, shapes in input_shapes.items():
                yield f"compiled/{datatype}/{size}/{chain.__name__}", partial(race, lanewise, chain, shapes, datatype)
