"""One layer's attention as each exporter writes it, from the projections on, with 4 heads of 16 elements."""

import numpy as np
from harness import normal, parse

HEADS, SIZE = 4, 16

CONSTANTS = {f"n{name}": [number] for name, number in [("Last", -1), ("End", 2**63 - 1), ("Half", SIZE // 2)]}
CONSTANTS |= {f"n{number}": [number] for number in (0, 1, 2, 3, 4, SIZE)} | {f"i{i}": i for i in range(4)}
CONSTANTS |= {"heads": [0, 0, -1, SIZE], "joined": [0, 0, -1]}
NUMBERS = {"zero": 0, "one": 1, "root": 0.5, "scale": 0.25, "cap": 3, "hidden": -np.inf}


def split(x, permutation="0, 2, 1, 3"):
    return f"{x}_split = Reshape({x}, heads) {x}_heads = Transpose<perm = [{permutation}]>({x}_split) "


def rotary(x):
    return f"""{split(x)}
        {x}_low = Slice({x}_heads, n0, nHalf, n3) {x}_high = Slice({x}_heads, nHalf, nEnd, n3) {x}_neg = Neg({x}_high)
        {x}_turned = Concat<axis = -1>({x}_neg, {x}_low)
        {x}_cos = Mul({x}_heads, cos) {x}_sin = Mul({x}_turned, sin) {x}_rotary = Add({x}_cos, {x}_sin) """


def repeat(x, new):
    """The sizes come from the graph's inputs, as torch.export has them."""
    return f"""present_{x} = Concat<axis = -2>(past_{x}, {new}) {x}_5 = Unsqueeze(present_{x}, n2)
        {x}_repeated = Expand({x}_5, five) {x}_all = Reshape<allowzero = 1>({x}_repeated, four) """


def repeat_by_own_shape(x, new):
    """The sizes come from the tensors themselves, as tracing has them."""
    sizes = " ".join(f"{x}_s{i} = Gather({x}_shape, i{i}) {x}_u{i} = Unsqueeze({x}_s{i}, n0)" for i in range(4))
    return f"""present_{x} = Concat<axis = -2>(past_{x}, {new}) {x}_shape = Shape(present_{x}) {sizes}
        {x}_asked = Concat<axis = 0>({x}_u0, {x}_u1, n2, {x}_u2, {x}_u3) {x}_flat = Reshape({x}_asked, nLast)
        {x}_keeps = Equal({x}_flat, nLast) {x}_five = Where({x}_keeps, n1, {x}_flat)
        {x}_5 = Unsqueeze(present_{x}, n2) {x}_repeated = Expand({x}_5, {x}_five)
        {x}_count = Mul({x}_s1, i2) {x}_counts = Unsqueeze({x}_count, n0)
        {x}_four = Concat<axis = 0>({x}_u0, {x}_counts, {x}_u2, {x}_u3) {x}_all = Reshape({x}_repeated, {x}_four) """


SIZES = """batch = Shape<end = 1>(q) total = Shape<start = 3>(mask)
    five = Concat<axis = 0>(batch, n2, n2, total, n16) four = Concat<axis = 0>(batch, n4, total, n16) """
LLAMA = rotary("q") + rotary("k") + split("v")
CACHED = SIZES + LLAMA + repeat("k", "k_rotary") + repeat("v", "v_heads")
GUARDED = "soft = Softmax(masked) bad = IsNaN(soft) weights = Where(bad, zero, soft) mixed = MatMul(weights, v_all) "
JOIN = "tokens = Transpose<perm = [0, 2, 1, 3]>(mixed) y = Reshape(tokens, joined)"

# The text of each, and the type of its mask.
DECODERS = {
    "sdpa": (
        f"""{CACHED} three = Concat<axis = 0>(nLast, total, n16) back = Concat<axis = 0>(batch, n4, n16, total)
        k_3 = Reshape(k_all, three) k_t3 = Transpose<perm = [0, 2, 1]>(k_3) k_t = Reshape(k_t3, back)
        k_scaled = Mul(k_t, root) q_scaled = Mul(q_rotary, root) scores = MatMul(q_scaled, k_scaled)
        added = Where(mask, zero, hidden) masked = Add(scores, added) {GUARDED} {JOIN}""",
        bool,
    ),
    "optimum": (
        f"""{LLAMA} {repeat_by_own_shape("k", "k_rotary")} {repeat_by_own_shape("v", "v_heads")}
        all_shape = Shape(k_all) length = Gather(all_shape, n2) cut = Slice(mask, n0, length, n3)
        k_t = Transpose<perm = [0, 1, 3, 2]>(k_all) k_scaled = Mul(k_t, root) q_scaled = Mul(q_rotary, root)
        scores = MatMul(q_scaled, k_scaled) added = Where(cut, zero, hidden) masked = Add(scores, added)
        {GUARDED} {JOIN}""",
        bool,
    ),
    "eager": (
        f"""{CACHED} k_t = Transpose<perm = [0, 1, 3, 2]>(k_all) scores = MatMul(q_rotary, k_t)
        scaled = Mul(scores, scale) masked = Add(scaled, mask) weights = Softmax(masked)
        mixed = MatMul(weights, v_all) {JOIN}""",
        float,
    ),
    "softcap": (
        f"""{CACHED} k_t = Transpose<perm = [0, 1, 3, 2]>(k_all) scores = MatMul(q_rotary, k_t)
        scaled = Mul(scores, scale) small = Div(scaled, cap) bent = Tanh(small) capped = Mul(bent, cap)
        masked = Add(capped, mask) wide = Cast<to = 1>(masked) soft = Softmax(wide) weights = CastLike(soft, v)
        mixed = MatMul(weights, v_all) {JOIN}""",
        float,
    ),
    "opset 23": (
        f"""{SIZES} {split("q")} {split("k")} {split("v")}
        cos_3 = Squeeze(cos, n1) half_cos = Slice(cos_3, n0, nHalf, n2)
        sin_3 = Squeeze(sin, n1) half_sin = Slice(sin_3, n0, nHalf, n2)
        q_rotary = RotaryEmbedding<num_heads = 4>(q_heads, half_cos, half_sin)
        k_rotary = RotaryEmbedding<num_heads = 2>(k_heads, half_cos, half_sin)
        {repeat("k", "k_rotary")} {repeat("v", "v_heads")}
        mixed = Attention<scale = 0.25, is_causal = 0>(q_rotary, k_all, v_all, mask) {JOIN}""",
        bool,
    ),
}

ENCODERS = {
    "bert": f"""{split("q")} {split("k", "0, 2, 3, 1")} {split("v")}
        q_shape = Shape(q_heads) size = Slice(q_shape, nLast, nEnd) real = CastLike(size, q) rooted = Sqrt(real)
        inverse = Div(one, rooted) factor = Sqrt(inverse)
        q_scaled = Mul(q_heads, factor) k_scaled = Mul(k_heads, factor)
        scores = MatMul(q_scaled, k_scaled) masked = Add(scores, mask) weights = Softmax<axis = 3>(masked)
        mixed = MatMul(weights, v_heads) {JOIN}""",
    "t5": f"""{split("q")} k_t = Transpose<perm = [0, 1, 3, 2]>(k_cached) scores = MatMul(q_heads, k_t)
        biased = Add(bias, scores) masked = Add(biased, mask) weights = Softmax(masked)
        mixed = MatMul(weights, v_cached) {JOIN}""",
    "detr": f"""p = Mul(q, scale) {split("p")} {split("k")} {split("v")}
        batch = Shape<end = 1>(q) merged = Mul(batch, n4) three = Concat<axis = 0>(merged, nLast, n16)
        p_3 = Reshape(p_heads, three) k_3 = Reshape(k_heads, three) v_3 = Reshape(v_heads, three)
        k_t = Transpose<perm = [0, 2, 1]>(k_3) scores = MatMul(p_3, k_t) flat = Shape(scores)
        lengths = Slice(flat, n1, n3) deep = Concat<axis = 0>(batch, n4, lengths) scores_4 = Reshape(scores, deep)
        masked_4 = Add(scores_4, mask) masked = Reshape(masked_4, flat) weights = Softmax(masked)
        mixed_3 = MatMul(weights, v_3) four = Concat<axis = 0>(batch, n4, nLast, n16) mixed = Reshape(mixed_3, four)
        {JOIN}""",
    "packed": f"""qkv_5 = Reshape(qkv, packed) qkv_t = Transpose<perm = [2, 0, 3, 1, 4]>(qkv_5)
        q_heads = Gather(qkv_t, i0) k_heads = Gather(qkv_t, i1) v_heads = Gather(qkv_t, i2)
        k_t = Transpose<perm = [0, 1, 3, 2]>(k_heads) scores = MatMul(q_heads, k_t) scaled = Mul(scores, scale)
        weights = Softmax(scaled) mixed = MatMul(weights, v_heads) {JOIN}""",
    "gpt-2": f"""a, b, c = Split<axis = 2, num_outputs = 3>(qkv) {split("a")} {split("b", "0, 2, 3, 1")} {split("c")}
        scores = MatMul(a_heads, b_heads) scaled = Div(scores, cap) shape = Shape(scaled) lengths = Slice(shape, n2, n4)
        corner = Slice(triangle, origin, lengths, last_two) causal = Where(corner, scaled, hidden)
        weights = Softmax(causal) mixed = MatMul(weights, c_heads) {JOIN}""",
}
ENCODER_CONSTANTS = {"packed": [0, 0, 3, HEADS, SIZE], "origin": [0, 0], "last_two": [2, 3]}
ENCODER_CONSTANTS |= {"triangle": np.tri(80, dtype=bool)[None, None]}


def model_of(text, feeds, outputs, opset=23, **constants):
    """The inputs have the types and ranks of the feeds, and the outputs the type of the first."""
    names = {"float32": "float", "float16": "float16", "bool": "bool", "int32": "int32", "int64": "int64"}
    dtype = next(iter(feeds.values())).dtype
    inputs = ", ".join(
        f"{names[x.dtype.name]}{'[' + ','.join('?' * x.ndim) + ']' if x.ndim else ''} {name}"
        for name, x in feeds.items()
    )
    declared = ", ".join(f"{names[dtype.name]}[] {name}" for name in outputs)
    text = text.replace("CastLike(soft, v)", f"Cast<to = {1 if dtype == np.float32 else 10}>(soft)")
    text = text.replace("CastLike(size, q)", f"Cast<to = {1 if dtype == np.float32 else 10}>(size)")
    constants = CONSTANTS | {name: dtype.type(number) for name, number in NUMBERS.items()} | constants
    return parse(f"({inputs}) => ({declared}) {{ {text} }}", opset, **constants)


def as_mask(visible, kind, dtype):
    return visible if kind is bool else np.where(visible, 0, np.finfo(dtype).min).astype(dtype)


def decoder_feeds(batch, new, past, mask_kind, dtype=np.float32, padding=0):
    """The last entry of the batch starts with so many tokens of padding."""
    visible = np.tile(np.tri(new, past + new, past, dtype=bool), (batch, 1, 1, 1))
    visible[-1, ..., :padding] = False
    angles = normal(batch, 1, new, SIZE)
    shapes = {"q": (batch, new, HEADS * SIZE)} | dict.fromkeys("kv", (batch, new, 2 * SIZE))
    shapes |= dict.fromkeys(["past_k", "past_v"], (batch, 2, past, SIZE))
    feeds = {name: normal(*shape, dtype=dtype, seed=seed) for seed, (name, shape) in enumerate(shapes.items())}
    tables = {"cos": np.cos(angles).astype(dtype), "sin": np.sin(angles).astype(dtype)}
    return feeds | tables | {"mask": as_mask(visible, mask_kind, dtype)}


def decoder(form, dtype=np.float32):
    text, mask_kind = DECODERS[form]
    return model_of(text, decoder_feeds(1, 1, 1, mask_kind, dtype), ["y", "present_k", "present_v"])


def encoder_feeds(batch, queries, keys, dtype=np.float32):
    width = HEADS * SIZE
    shapes = {"q": (batch, queries, width), "qkv": (batch, queries, 3 * width), "bias": (1, HEADS, queries, keys)}
    shapes |= dict.fromkeys("kv", (batch, keys, width))
    shapes |= dict.fromkeys(["k_cached", "v_cached"], (batch, HEADS, keys, SIZE))
    feeds = {name: normal(*shape, dtype=dtype, seed=seed) for seed, (name, shape) in enumerate(shapes.items())}
    return feeds | {"mask": as_mask(np.arange(keys) <= np.arange(batch).reshape(-1, 1, 1, 1) + keys // 2, float, dtype)}


def encoder(form, dtype=np.float32):
    return model_of(ENCODERS[form], encoder_feeds(1, 1, 1, dtype), ["y"], **ENCODER_CONSTANTS)
