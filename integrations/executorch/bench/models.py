"""The benchmark's models, by name."""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Model:
    source: str  # Its name on Hugging Face.
    task: str  # The function in export.py that loads it.
    options: dict[str, Any] = field(default_factory=dict)  # For from_pretrained.

    def with_options(self, **options: Any) -> "Model":
        return replace(self, options=self.options | options)


MINILM = Model("sentence-transformers/all-MiniLM-L6-v2", "text_encoder")
SMOLLM2 = Model("HuggingFaceTB/SmolLM2-135M-Instruct", "prefill")

MODELS = {
    "minilm": MINILM,
    "whisper": Model("openai/whisper-tiny", "speech_encoder"),
    "dinov2": Model("facebook/dinov2-small", "image_encoder"),
    "smollm2": SMOLLM2,
    "smollm2-4-layers": SMOLLM2.with_options(num_hidden_layers=4),
    "smollm2-4-layers-decode": replace(SMOLLM2, task="decode").with_options(num_hidden_layers=4),
    "minilm-f16": MINILM.with_options(dtype="float16"),
    "resnet50": Model("microsoft/resnet-50", "image_encoder"),
}

# The controls. Eager attention is matmul, softmax, matmul, without the guard that PyTorch puts around SDPA's softmax.
MODELS |= {
    f"{name}-eager": MODELS[name].with_options(attn_implementation="eager")
    for name in ("minilm", "whisper", "dinov2", "smollm2-4-layers")
}
