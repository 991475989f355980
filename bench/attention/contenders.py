"""Attention by Lanewise and by its peers. A contender's run goes once through all layers of a cell's cache."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from ctypes import Structure, byref, c_float, c_size_t, c_void_p
from dataclasses import dataclass

import onnx
import onnxruntime
import torch

from bench.attention.cells import Cell, Tensors
from bench.frameworks.binding import Lanewise, Run, layout

FLAG_CAUSAL = 0x10
CACHE_TYPES = {torch.float32: "f32", torch.float16: "f16", torch.int8: "s8"}


@dataclass(frozen=True)
class Contender:
    name: str
    layers: list[Run]
    output: Callable[[], torch.Tensor]  # As [1, heads, queries, size], after a run.
    tensors: Tensors | None = None  # Kept alive here where a run holds only their addresses.

    def run(self) -> None:
        for layer in self.layers:
            layer()


class Params(Structure):
    _fields_ = [("scale", c_float), ("softcap", c_float), ("window", c_size_t)]


def lanewise(library: Lanewise, cell: Cell, tensors: Tensors, pool: c_void_p | None = None) -> Contender:
    f32, cache_type = library.datatypes["f32"], CACHE_TYPES[tensors.cache.dtype]
    query, output, scales = tensors.query, torch.empty_like(tensors.query), tensors.scales
    create = [byref(Params(cell.size**-0.5)), f32, library.datatypes[cache_type], 0, f32]
    rows, cache = layout(query.shape), layout(tensors.cache.shape[2:])
    reshape = [rows, cache, cache, None, None if scales is None else layout(scales.shape[2:]), rows]
    layers = []
    for index, (key, value) in enumerate(tensors.cache):
        extras = (c_void_p * 8)()
        if scales is not None:
            extras[3], extras[4] = (array.data_ptr() for array in scales[index])
        setup = [query, key, value, None, extras, output]
        layers.append(library.operator("attention_nd", create, reshape, setup, FLAG_CAUSAL * cell.is_causal, pool))
    return Contender(cache_type.upper(), layers, lambda: output, tensors)


def pool_of(threads: int) -> c_void_p:
    create = ctypes.CDLL("libpthreadpool.so.0").pthreadpool_create
    create.restype = c_void_p
    return c_void_p(create(c_size_t(threads)))


def pytorch(cell: Cell, query: torch.Tensor, cache: torch.Tensor) -> Contender:
    attend = functools.partial(
        torch.nn.functional.scaled_dot_product_attention,
        query,
        is_causal=cell.is_causal and cell.queries > 1,
        enable_gqa=query.shape[1] != cell.key_heads,
    )
    layers: list[Run] = [functools.partial(attend, key, value) for key, value in cache]
    return Contender("PyTorch", layers, lambda: attend(*cache[0]))


def onnx_node(
    op_type: str,
    layers: list[list[torch.Tensor]],
    output: torch.Tensor,
    updated: tuple[int, ...] = (),
    **attributes: int,
) -> list[Run]:
    """A run for each list of inputs. The inputs at the indices `updated` are bound as further outputs too."""
    types = {torch.float32: onnx.TensorProto.FLOAT, torch.int32: onnx.TensorProto.INT32}
    names = [f"t{i}" for i in range(len(layers[0]) + 1 + len(updated))]
    count = len(layers[0])

    def all_of(inputs: list[torch.Tensor]) -> list[torch.Tensor]:
        return [*inputs, output, *(inputs[i] for i in updated)]

    described = [
        onnx.helper.make_tensor_value_info(name, types[tensor.dtype], tensor.shape)
        for name, tensor in zip(names, all_of(layers[0]), strict=True)
    ]
    domain = "" if op_type == "Attention" else "com.microsoft"
    node = onnx.helper.make_node(op_type, names[:count], names[count:], None, None, domain, None, **attributes)
    model = onnx.helper.make_model(
        onnx.helper.make_graph([node], op_type, described[:count], described[count:]),
        opset_imports=[onnx.helper.make_opsetid("", 23), onnx.helper.make_opsetid("com.microsoft", 1)],
        ir_version=10,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    runs: list[Run] = []
    for inputs in layers:
        binding = session.io_binding()
        for i, (name, tensor) in enumerate(zip(names, all_of(inputs), strict=True)):
            bind = binding.bind_input if i < count else binding.bind_output
            bind(name, "cpu", 0, types[tensor.dtype], tuple(tensor.shape), tensor.data_ptr())
        runs.append(functools.partial(session.run_with_iobinding, binding))
        vars(runs[-1])["tensors"] = inputs  # The binding holds only their addresses.
    return runs


def onnx_attention(cell: Cell, query: torch.Tensor, cache: torch.Tensor) -> Contender:
    output = torch.empty_like(query)
    is_causal = int(cell.is_causal and cell.queries > 1)
    layers = onnx_node("Attention", [[query, *layer] for layer in cache], output, is_causal=is_causal)
    return Contender("ORT Attention", layers, lambda: output)


def by_token(heads: torch.Tensor) -> torch.Tensor:
    return heads.transpose(1, 2).flatten(2).contiguous()


def peers(cell: Cell, tensors: Tensors) -> Iterator[Contender]:
    """With the heads as exporters pass them."""
    yield pytorch(cell, tensors.query, tensors.cache)
    yield onnx_attention(cell, tensors.query, tensors.cache)

    query = by_token(tensors.query)
    output = torch.empty_like(query)

    def by_head() -> torch.Tensor:
        return output.unflatten(2, (cell.heads, cell.size)).transpose(1, 2)

    group, is_decode = cell.heads // cell.key_heads, cell.queries == 1
    if group == 1 or not is_decode:  # It has no groups. For a prompt it gets the heads repeated, and is not charged.
        caches = tensors.cache if is_decode else [map(by_token, tensors.cache[0].repeat_interleave(group, 2))]
        inputs = [[query, *layer] for layer in caches]
        is_causal = int(cell.is_causal and not is_decode)
        layers = onnx_node("MultiHeadAttention", inputs, output, num_heads=cell.heads, unidirectional=is_causal)
        yield Contender("ORT MultiHeadAttention", layers, by_head)
    if cell.is_causal:  # It appends the new keys and values to a cache, here over equal ones.
        new = [by_token(half[:, :, -cell.queries :]) for half in tensors.cache[0]]
        lengths = [torch.tensor([cell.keys - 1], dtype=torch.int32), torch.tensor(cell.keys, dtype=torch.int32)]
        inputs = [[query, *new, *layer, *lengths] for layer in tensors.cache]
        layers = onnx_node(
            "GroupQueryAttention", inputs, output, (3, 4), num_heads=cell.heads, kv_num_heads=cell.key_heads
        )
        yield Contender("ORT GroupQueryAttention", layers, by_head)


def folded_peers(cell: Cell, tensors: Tensors) -> list[Contender]:
    """For decode, with a group's heads rewritten by hand as the queries of one head."""
    query = tensors.query.reshape(1, cell.key_heads, -1, cell.size)
    return [make(cell, query, tensors.cache) for make in (pytorch, onnx_attention)]
