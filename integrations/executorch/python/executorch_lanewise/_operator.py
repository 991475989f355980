"""Defines lanewise::attention for PyTorch: scaled_dot_product_attention on [batch, tokens, heads, size]."""

from typing import Any

import torch

_ARGUMENTS = "Tensor query, Tensor key, Tensor value, Tensor? mask, bool is_causal, float scale"

_library = torch.library.Library("lanewise", "DEF")
_library.define(f"attention({_ARGUMENTS}) -> Tensor")
_library.define(f"attention.out({_ARGUMENTS}, *, Tensor(a!) out) -> Tensor(a!)")  # The form that a .pte file names.


def _in_pytorch(query: Any, key: Any, value: Any, mask: Any, is_causal: bool, scale: float) -> Any:
    by_heads = (tensor.transpose(1, 2) for tensor in (query, key, value))
    result = torch.nn.functional.scaled_dot_product_attention(
        *by_heads, mask, is_causal=is_causal, scale=scale, enable_gqa=True
    )
    return result.transpose(1, 2).contiguous()


def _shape_only(query: Any, key: Any, value: Any, *options: Any) -> Any:
    return query.new_empty((*query.shape[:3], value.shape[3]))


_library.impl("attention", _in_pytorch, "CPU")
_library.impl("attention", _shape_only, "Meta")

attention = torch.ops.lanewise.attention.default
