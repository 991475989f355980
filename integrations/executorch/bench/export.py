"""Exports the benchmark's models as a user would: from Hugging Face, with the XNNPACK partitioner and no tuning."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerGroup, quantize_
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

from integrations.executorch.bench.models import Model

TOKENS = 128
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


def text_encoder(source: str, options: dict[str, Any]) -> Example:
    model = transformers.AutoModel.from_pretrained(source, **options)
    return FirstOutput(model), {
        "input_ids": token_ids(TOKENS),
        "attention_mask": torch.ones(1, TOKENS, dtype=torch.long),
    }


def speech_encoder(source: str, options: dict[str, Any]) -> Example:
    model = transformers.AutoModel.from_pretrained(source, **options)
    return FirstOutput(model.encoder), {"input_features": torch.randn(1, 80, 3000)}


def image_encoder(source: str, options: dict[str, Any]) -> Example:
    model = transformers.AutoModel.from_pretrained(source, **options)
    return FirstOutput(model), {"pixel_values": torch.randn(1, 3, 224, 224)}


def quantized_language_model(source: str, options: dict[str, Any]) -> Any:
    model = transformers.AutoModelForCausalLM.from_pretrained(source, **options)
    model.lm_head.weight = torch.nn.Parameter(
        model.lm_head.weight.clone()
    )  # The embedding that it is tied to stays F32.
    quantize_(model, Int8DynamicActivationIntxWeightConfig(weight_dtype=torch.int4, weight_granularity=PerGroup(32)))
    return model


def prefill(source: str, options: dict[str, Any]) -> Example:
    model = quantized_language_model(source, options)
    return FirstOutput(model, use_cache=False, logits_to_keep=1), {"input_ids": token_ids(TOKENS)}


def decode(source: str, options: dict[str, Any]) -> Example:
    model = quantized_language_model(source, options)
    model.generation_config.update(use_cache=True, cache_implementation="static")
    step = TorchExportableModuleWithStaticCache(model, batch_size=1, max_cache_len=2 * TOKENS)
    return step, {"input_ids": token_ids(1), "cache_position": torch.tensor([TOKENS])}


TASKS: dict[str, Callable[[str, dict[str, Any]], Example]] = {
    build.__name__: build for build in (text_encoder, speech_encoder, image_encoder, prefill, decode)
}


def export(model: Model, path: Path) -> None:
    """Writes the program to `path`, and its example inputs beside it as raw bytes."""
    torch.manual_seed(0)
    module, inputs = TASKS[model.task](model.source, {"dtype": "float32"} | model.options)
    with torch.no_grad():
        # Only strict tracing sees that the cache's tensors are the module's buffers.
        program = torch.export.export(module.eval(), (), inputs, strict=model.task == "decode")
        lowered = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).to_executorch()
    for index, tensor in enumerate(inputs.values()):
        path.with_suffix(f".input{index}").write_bytes(tensor.numpy().tobytes())
    # A later run takes any .pte that it finds as finished.
    partial = path.with_suffix(".partial")
    partial.write_bytes(lowered.buffer)
    partial.replace(path)
