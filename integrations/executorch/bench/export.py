"""Exports the benchmark's models as a user would: from Hugging Face, with the XNNPACK partitioner and no tuning."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import executorch_lanewise
import numpy as np
import torch
import transformers
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerGroup, quantize_
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

from integrations.executorch.bench.llm_flow import QUANTIZED, export_llama, smollm_weights
from integrations.executorch.bench.models import Decoder, Model

Example = tuple[Any, dict[str, Any]]  # A module and its inputs, by name.


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    """Calls a model with some arguments fixed, and keeps only its hidden states or logits."""

    def __init__(self, model: Any, **fixed: Any) -> None:
        super().__init__()
        self.model = model
        self.fixed = fixed

    def forward(self, **inputs: Any) -> Any:
        return self.model(**inputs, **self.fixed)[0]


def token_ids(count: int) -> Any:
    return torch.randint(1000, 20000, (1, count))


def text_encoder(source: str, options: dict[str, Any], tokens: int) -> Example:
    model = transformers.AutoModel.from_pretrained(source, **options)
    return FirstOutput(model), {
        "input_ids": token_ids(tokens),
        "attention_mask": torch.ones(1, tokens, dtype=torch.long),
    }


def speech_encoder(source: str, options: dict[str, Any], tokens: int) -> Example:
    model = transformers.AutoModel.from_pretrained(source, **options)
    return FirstOutput(model.encoder), {"input_features": torch.randn(1, 80, 3000)}


def image_encoder(source: str, options: dict[str, Any], tokens: int) -> Example:
    model = transformers.AutoModel.from_pretrained(source, **options)
    return FirstOutput(model), {"pixel_values": torch.randn(1, 3, 224, 224)}


def quantized_language_model(source: str, options: dict[str, Any]) -> Any:
    model = transformers.AutoModelForCausalLM.from_pretrained(source, **options)
    model.lm_head.weight = torch.nn.Parameter(
        model.lm_head.weight.clone()
    )  # The embedding that it is tied to stays F32.
    quantize_(model, Int8DynamicActivationIntxWeightConfig(weight_dtype=torch.int4, weight_granularity=PerGroup(32)))
    return model


def prefill(source: str, options: dict[str, Any], tokens: int) -> Example:
    model = quantized_language_model(source, options)
    return FirstOutput(model, use_cache=False, logits_to_keep=1), {"input_ids": token_ids(tokens)}


def decode(source: str, options: dict[str, Any], tokens: int) -> Example:
    model = quantized_language_model(source, options)
    model.generation_config.update(use_cache=True, cache_implementation="static")
    step = TorchExportableModuleWithStaticCache(model, batch_size=1, max_cache_len=2 * tokens)
    return step, {"input_ids": token_ids(1), "cache_position": torch.tensor([tokens])}


TASKS: dict[str, Callable[[str, dict[str, Any], int], Example]] = {
    build.__name__: build for build in (text_encoder, speech_encoder, image_encoder, prefill, decode)
}


def export_decoder(model: Decoder, path: Path) -> None:
    lengths = ["--max_seq_length", "2048", "--max_context_length", "4096"]
    weights = smollm_weights(model.source) if model.source else None
    export_llama(model.params, weights, [*QUANTIZED, *lengths, *model.flags], path)


def export(model: Model | Decoder, path: Path) -> None:
    """Writes the program to `path`. A model of transformers gets its example inputs beside it."""
    if isinstance(model, Decoder):
        return export_decoder(model, path)
    torch.manual_seed(0)
    module, inputs = TASKS[model.task](model.source, {"dtype": "float32"} | model.options, model.tokens)
    with torch.no_grad():
        # Only strict tracing sees that the cache's tensors are the module's buffers.
        program = torch.export.export(module.eval(), (), inputs, strict=model.task == "decode")
        if model.keeps_attention:
            program = executorch_lanewise.keep_attention(program)
        lowered = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).to_executorch()
    np.savez(path.with_suffix(".npz"), *(tensor.numpy() for tensor in inputs.values()))
    # A later run takes any .pte that it finds as finished.
    partial = path.with_suffix(".partial")
    partial.write_bytes(lowered.buffer)
    partial.replace(path)
