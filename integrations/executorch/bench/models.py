"""The benchmark's models, by name."""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Model:
    """A model of transformers, which torch.export takes as it is."""

    source: str  # Its name on Hugging Face.
    task: str  # The function in export.py that loads it.
    options: dict[str, Any] = field(default_factory=dict)  # For from_pretrained.
    tokens: int = 128
    keeps_attention: bool = False  # Whether it goes through Lanewise's export call.

    def with_options(self, **options: Any) -> "Model":
        return replace(self, options=self.options | options)


@dataclass(frozen=True)
class Decoder:
    """A model of ExecuTorch's LLM flow."""

    source: str | None  # Its name on Hugging Face, or None for random weights.
    params: dict[str, Any]
    flags: tuple[str, ...] = ()  # For export_llama, besides those that all of them get.

    def with_layers(self, count: int) -> "Decoder":
        return replace(self, params=self.params | {"n_layers": count})

    def with_flags(self, *flags: str) -> "Decoder":
        return replace(self, flags=self.flags + flags)


SMOLLM2_SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOLLM2 = Decoder(
    SMOLLM2_SOURCE,
    {"dim": 576, "hidden_dim": 1536, "n_heads": 9, "n_kv_heads": 3, "n_layers": 30, "vocab_size": 49152}
    | {"norm_eps": 1e-5, "rope_theta": 100000.0, "use_hf_rope": True},
    ("--metadata", '{"get_bos_id": 1, "get_eos_ids": [2]}'),
)
# The layers of Llama 3.2 1B. A small vocabulary keeps the head's share as it is in the whole model.
LLAMA_1B = Decoder(
    None, {"dim": 2048, "hidden_dim": 8192, "n_heads": 32, "n_kv_heads": 8, "n_layers": 2, "vocab_size": 16032}
)

MINILM = Model("sentence-transformers/all-MiniLM-L6-v2", "text_encoder")
ENCODERS = {
    "minilm": MINILM,
    "minilm-512": replace(MINILM, tokens=512),
    "whisper": Model("openai/whisper-tiny", "speech_encoder"),
    "dinov2": Model("facebook/dinov2-small", "image_encoder"),
}

MODELS: dict[str, Model | Decoder] = {
    "smollm2": SMOLLM2,
    "smollm2-int8-cache": SMOLLM2.with_flags("--quantize_kv_cache"),
    "smollm2-4-layers": SMOLLM2.with_layers(4),
    "smollm2-4-layers-int8-cache": SMOLLM2.with_layers(4).with_flags("--quantize_kv_cache"),
    "llama-1b-2-layers": LLAMA_1B,
    **ENCODERS,
    # Eager attention is matmul, softmax, matmul, without the guard that PyTorch puts around SDPA's softmax.
    **{f"{name}-eager": model.with_options(attn_implementation="eager") for name, model in ENCODERS.items()},
    **{f"{name}-kept": replace(model, keeps_attention=True) for name, model in ENCODERS.items()},
    "minilm-f16": MINILM.with_options(dtype="float16"),
    "smollm2-transformers-prefill": Model(SMOLLM2_SOURCE, "prefill", {"num_hidden_layers": 4}),
    "smollm2-transformers-step": Model(SMOLLM2_SOURCE, "decode", {"num_hidden_layers": 4}),
    "resnet50": Model("microsoft/resnet-50", "image_encoder"),
}
