"""PyTorch's attention on rows of more than one block, with what ONNX's tests lack: sinks, S8 caches and log sums."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.attention.flex_attention import AuxRequest, flex_attention
from torch.nn.functional import scaled_dot_product_attention

from .case_list import CaseList, Json
from .pytorch_cases import FLOATS, random, to_arrays, type_name

BATCH, HEADS, KEY_HEADS, KEYS, SIZE, VALUE_SIZE = 2, 6, 2, 70, 8, 4
SCALE = 0.125
# The goldens are computed in F64 and rounded. The values reach about 8, and the stated bound is 1e-5 of that.
TOLERANCE: Json = {"absolute": 1e-5, "ulps": 1}

# Takes a score and its batch entry, head, query and key.
ScoreChange = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor], Tensor]


def inputs(queries: int, dtype: torch.dtype = torch.float32) -> dict[str, Tensor]:
    return {
        "query": random((BATCH, HEADS, queries, SIZE), dtype, 1),
        "key": random((BATCH, KEY_HEADS, KEYS, SIZE), dtype, 2),
        "value": random((BATCH, KEY_HEADS, KEYS, VALUE_SIZE), dtype, 3),
    }


def widened(tensors: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    return tensors["query"].double(), tensors["key"].double(), tensors["value"].double()


def attend(tensors: dict[str, Tensor], *, is_causal: bool = False) -> Tensor:
    mask = tensors.get("mask")
    if mask is not None and mask.is_floating_point():
        mask = mask.double()
    return scaled_dot_product_attention(*widened(tensors), mask, is_causal=is_causal, scale=SCALE, enable_gqa=True)


def attend_flexibly(tensors: dict[str, Tensor], change: ScoreChange) -> tuple[Tensor, Tensor]:
    """Returns the output and the log sums."""
    with warnings.catch_warnings(action="ignore"):  # That it is slow without torch.compile.
        output, more = flex_attention(
            *widened(tensors), change, scale=SCALE, enable_gqa=True, return_aux=AuxRequest(lse=True)
        )
    assert more.lse is not None
    return output, more.lse


def add(cases: CaseList, name: str, tensors: dict[str, Tensor], output: Tensor, **parameters: float) -> None:
    arrays = to_arrays(**tensors, output=output.to(tensors["query"].dtype))
    name = f"{name}_{output.shape[2]}_queries"
    cases.add(name, "attention", arrays, {"scale": SCALE} | parameters, tolerance=TOLERANCE)


def add_mask_cases(cases: CaseList, queries: int) -> None:
    visible = random((BATCH, 1, queries, KEYS), torch.float32, 4) > 0
    visible[1, 0, 0] = False
    masks = {
        "bool_mask": visible,
        "lowest_mask": torch.where(visible, 0, torch.finfo(torch.float32).min),
        "bias": random((HEADS, 1, KEYS), torch.float16, 5),
    }
    for name, mask in masks.items():
        tensors = inputs(queries) | {"mask": mask}
        add(cases, name, tensors, attend(tensors), zero_masked_rows=True)
    tensors = inputs(queries) | {"positions": torch.zeros(BATCH, dtype=torch.int32)}
    add(cases, "is_causal", tensors, attend(tensors, is_causal=True), causal=True)


def add_window_case(cases: CaseList, queries: int) -> None:
    counts, window, softcap = torch.tensor([KEYS, 41], dtype=torch.int32), 20, 2.0

    def change(score: Tensor, batch: Tensor, _: Tensor, query: Tensor, key: Tensor) -> Tensor:
        distance = counts[batch] - queries + query - key
        return torch.where((distance >= 0) & (distance < window), softcap * torch.tanh(score / softcap), -torch.inf)

    output, log_sums = attend_flexibly(inputs(queries), change)
    tensors = inputs(queries) | {"key_counts": counts, "log_sums": log_sums.float()}
    add(cases, "capped_window", tensors, output, causal=True, window=window, softcap=softcap)


def add_sink_case(cases: CaseList, queries: int) -> None:
    """To PyTorch a sink is one more key, with a value of zero and a score that is given."""
    sinks, tensors = random((HEADS,), torch.float32, 6) + 4, inputs(queries)
    longer = {role: torch.nn.functional.pad(tensors[role], (0, 0, 0, 1)) for role in ("key", "value")}
    output, log_sums = attend_flexibly(
        tensors | longer, lambda score, _, head, __, key: torch.where(key == KEYS, sinks[head], score)
    )
    add(cases, "sinks", tensors | {"sinks": sinks, "log_sums": log_sums.float()}, output)


def add_quantized_case(cases: CaseList, queries: int) -> None:
    tensors, restored = inputs(queries), inputs(queries)
    for seed, role in enumerate(("key", "value")):
        scales = 0.03 + random((BATCH, 1, KEYS), torch.float32, seed).abs() / 200
        zero_points = random((BATCH, 1, KEYS), torch.int8, seed) // 8
        codes = random(tuple(tensors[role].shape), torch.int8, seed + 2)
        tensors |= {role: codes, f"{role}_scales": scales, f"{role}_zero_points": zero_points}
        restored[role] = (codes.double() - zero_points[..., None]) * scales[..., None]
    add(cases, "s8", tensors, attend(restored))


def make() -> CaseList:
    cases = CaseList("pytorch_attention", f"Outputs of PyTorch {torch.__version__} (BSD 3-Clause licence) on the CPU")
    for queries in (1, 5):
        for dtype in FLOATS:
            add(cases, type_name(dtype), inputs(queries, dtype), attend(inputs(queries, dtype)))
        for add_cases in (add_mask_cases, add_window_case, add_sink_case, add_quantized_case):
            add_cases(cases, queries)
    return cases
