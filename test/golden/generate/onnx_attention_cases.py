"""ONNX's node tests of Attention. Only its first output is Lanewise's: the others are the cache and the scores."""

import numpy as np

from .case_list import Array, CaseList, Json, datatype_of
from .onnx_node_cases import InexpressibleError, Node, Translation, translate_tests


def by_heads(x: Array, heads: int | None) -> Array:
    """A tensor of three axes has each token's heads side by side."""
    return x if heads is None else x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def after_past(past: Array | None, x: Array) -> Array:
    return x if past is None else np.concatenate((past, x), axis=2)


def padded_mask(mask: Array, keys: int) -> Array:
    """ONNX hides the keys that a short mask does not reach."""
    hidden = np.full((*mask.shape[:-1], keys - mask.shape[-1]), False if mask.dtype == bool else -np.inf, mask.dtype)
    return np.concatenate((mask, hidden), axis=-1)


def translate_attention(node: Node) -> Translation:
    given = node.attributes.get
    is_causal, keys_before = bool(given("is_causal")), given("left_window_size", -1)
    if not is_causal and max(keys_before, given("right_window_size", -1)) >= 0:
        raise InexpressibleError("a window that is not causal")
    query, output = (by_heads(x, given("q_num_heads")) for x in (node.input(0), node.outputs[0]))
    mask, past_key, past_value, counts = map(node.optional_input, (3, 4, 5, 6))
    key = after_past(past_key, by_heads(node.input(1), given("kv_num_heads")))
    value = after_past(past_value, by_heads(node.input(2), given("kv_num_heads")))

    tensors = {"query": query, "key": key, "value": value, "output": output}
    if mask is not None:
        tensors["mask"] = padded_mask(mask, key.shape[2])
    if counts is not None:
        tensors["key_counts"] = counts.astype(np.int32)
    elif is_causal:  # Without counts, ONNX's first query follows the past, however many keys come with it.
        tensors["positions"] = np.full(len(query), 0 if past_key is None else past_key.shape[2], np.int32)
    optional = {"softcap": given("softcap"), "causal": is_causal, "window": keys_before + 1}
    parameters: Json = {"scale": given("scale", query.shape[3] ** -0.5), "zero_masked_rows": True}
    parameters |= {name: x for name, x in optional.items() if x}
    # ONNX rounds to BF16 after each step, and its own runner allows that type this much.
    relative = 2**-6 if datatype_of(output) == "bf16" else None
    return Translation("attention", tensors, parameters, relative_tolerance=relative)


def make() -> CaseList:
    return translate_tests("onnx_attention", {"Attention": translate_attention})
