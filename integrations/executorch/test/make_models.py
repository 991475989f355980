"""Writes the tiny models of the tests. Needs ../bench/requirements.txt, and runs as a module from the root."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.ao.quantization.fx._decomposed  # Defines quantized_decomposed.
import torch.nn.functional as F
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.kernels import quantized  # noqa: F401  Defines their out variants.

from integrations.executorch.bench.llm_flow import export_llama

MODELS = Path(__file__).parent / "models"
WIDTH = 32


class Block(torch.nn.Module):  # type: ignore[misc]
    """A transformer's layer over token ids, of which 0 is padding."""

    def __init__(self, causal: bool) -> None:
        super().__init__()
        self.causal = causal
        self.embedding = torch.nn.Embedding(16, WIDTH)
        self.projection = torch.nn.Linear(WIDTH, WIDTH)
        self.norm = torch.nn.RMSNorm(WIDTH, 1e-5) if causal else torch.nn.LayerNorm(WIDTH)

    def forward(self, ids: Any) -> Any:
        x = self.norm(self.embedding(ids))
        heads = self.projection(x).view(1, -1, 2, WIDTH // 2).transpose(1, 2)
        if self.causal:
            first, second = heads.chunk(2, -1)
            rotated = torch.cat([-second, first], -1)
            attended = F.scaled_dot_product_attention(heads, rotated, heads, is_causal=True)
        else:
            attended = F.scaled_dot_product_attention(heads, heads, heads, (ids != 0)[:, None, None])
        x = self.norm(x + attended.transpose(1, 2).reshape(x.shape))
        return (F.silu(x) if self.causal else F.gelu(x)).float().log_softmax(-1).mean(1)


class QuantizedCnn(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.convolution = torch.nn.Conv2d(1, 8, 3, padding=1)

    def forward(self, image: Any) -> Any:
        scheme = (0.02, 3, -128, 127, torch.int8)
        codes = torch.ops.quantized_decomposed.quantize_per_tensor(image, *scheme)
        x = torch.ops.quantized_decomposed.dequantize_per_tensor(codes, *scheme)
        x = self.convolution(x.expand(2, -1, -1, -1)).contiguous(memory_format=torch.channels_last)
        x = torch.tanh(F.hardtanh(x, 0, 6)).contiguous()
        return F.group_norm(x, 2).flip(-1).softmax(1).amax((2, 3))


class Cache(torch.nn.Module):  # type: ignore[misc]
    """Reads and writes a buffer that lasts from one call to the next."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("state", torch.zeros(16, 1024))

    def forward(self, x: Any) -> Any:
        self.state.add_(x.expand(1024, -1).mean(1).tanh())
        return self.state.sigmoid().amax(1)


class Function(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, function: Callable[[Any], Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Any) -> Any:
        return self.function(x)


def wrapping_casts(x: Any) -> Any:
    many = x.expand(1024, -1)
    return torch.cat([(many * 32768).to(torch.int16)[-1].float(), (many * 300).to(torch.uint8)[-1].float()])


def cancelling_group_norm(x: Any) -> Any:
    """The clamp keeps the results in which the bias cancels the rest, and any early rounding shows."""
    weight = torch.full((4,), 8, dtype=x.dtype)
    return F.group_norm(x.repeat(1, 4, 4), 2, weight, -weight)[0, 0, :256].float().clamp(-0.25, 0.25)


def misread_alias(x: Any) -> Any:
    """The exporter makes `flatten` an alias that ignores the dim order."""
    image = x.contiguous(memory_format=torch.channels_last)
    return torch.cat([image, image], 1).flatten(2).abs()


def write(name: str, module: Any, inputs: list[Any], tolerance: float, partitioners: list[Any]) -> None:
    """The file holds PyTorch's results. With several inputs, the second axis is dynamic, and longest in the first."""
    examples: dict[str, Any] = {"tolerance": tolerance}
    for index, tensor in enumerate(inputs):
        examples |= {f"input{index}": tensor, f"output{index}": module(tensor)}
    shapes = [{1: torch.export.Dim("tokens", max=inputs[0].shape[1])}] if len(inputs) > 1 else None
    program = torch.export.export(module.eval(), (inputs[0],), dynamic_shapes=shapes)
    lowered = to_edge_transform_and_lower(program, partitioner=partitioners, constant_methods=examples)
    (MODELS / f"{name}.pte").write_bytes(lowered.to_executorch().buffer)


def write_decoders() -> None:
    """As ExecuTorch's LLM flow exports them, with each kind of cache. Their sizes are those of decoder_test.cc."""
    params = {"dim": 24, "hidden_dim": 8, "n_heads": 3, "n_kv_heads": 1, "n_layers": 2, "vocab_size": 16}
    lengths = ["--max_seq_length", "33", "--max_context_length", "128"]
    caches = {"": [], "_int8_cache": ["--quantize_kv_cache"], "_ring_cache": ["--local_global_attention", "[32,0]"]}
    for name, flags in caches.items():
        export_llama(params, None, [*lengths, *flags], MODELS / f"llama{name}.pte")


def main() -> None:
    write_decoders()
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    sentences = [torch.randint(0, 16, (1, length)) for length in (96, 3, 70)]
    padding_only = torch.zeros(1, 40, dtype=torch.long)
    write("encoder", Block(causal=False), [*sentences, padding_only], 1e-5, [XnnpackPartitioner()])
    write("decoder_bf16", Block(causal=True).bfloat16(), sentences, 3e-2, [])
    write("quantized_cnn", QuantizedCnn(), [torch.randn(1, 1, 32, 32)], 1e-5, [])
    write("cache", Cache(), [torch.randn(1, length) for length in (40, 2, 17)], 1e-5, [])
    write("wrapping_casts", Function(wrapping_casts), [torch.tensor([[1.0, 0.5]])], 0.0, [])
    write("group_norm_bf16", Function(cancelling_group_norm), [torch.randn(1, 1, 256).bfloat16()], 2**-10, [])
    write("misread_alias", Function(misread_alias), [torch.arange(8.0).view(1, 2, 2, 2)], 0.0, [])


if __name__ == "__main__":
    main()
