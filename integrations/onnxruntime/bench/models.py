"""The models of the benchmark: where each comes from, and the inputs that it is timed on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Feeds = dict[str, NDArray[Any]]
Maker = Callable[[Path], None]  # Writes a model to the path.

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOLLM2_LAYERS, SMOLLM2_CACHE_SHAPE = 30, (1, 3, 127, 64)


def normal(*shape: int) -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def tokens(count: int, low: int, high: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).integers(low, high, (1, count))


def text(count: int) -> Feeds:
    return {"input_ids": tokens(count, 1000, 20000), "attention_mask": np.ones((1, count), np.int64)}


def sentence(count: int) -> Feeds:
    return text(count) | {"token_type_ids": np.zeros((1, count), np.int64)}


def piper_phonemes() -> Feeds:
    # The scales are noise, length and duration noise. Without noise, every run speaks for the same time.
    return {"input": tokens(64, 1, 120), "input_lengths": np.array([64]), "scales": np.array([0, 1, 0], np.float32)}


def kokoro_phonemes() -> Feeds:
    return {"input_ids": tokens(16, 43, 100), "style": normal(1, 256) / 10, "speed": np.ones(1, np.float32)}


def mel_spectrogram() -> Feeds:
    return {"input_features": normal(1, 80, 3000)}


def image() -> Feeds:
    return {"pixel_values": normal(1, 3, 224, 224)}


def decode_step() -> Feeds:
    cache = {f"past_{index}": normal(*SMOLLM2_CACHE_SHAPE) for index in range(2 * SMOLLM2_LAYERS)}
    return text(SMOLLM2_CACHE_SHAPE[2] + 1) | {"input_ids": tokens(1, 1000, 20000)} | cache


def download(repository: str, file: str) -> Maker:
    def make(path: Path) -> None:
        from huggingface_hub import hf_hub_download

        path.write_bytes(Path(hf_hub_download(repository, file)).read_bytes())

    return make


def export(auto_class: str, repository: str, feeds: Callable[[], Feeds], forward: Callable[..., Any]) -> Maker:
    """Exports forward(model, *feeds) with the defaults of Transformers and of PyTorch's exporter."""

    def make(path: Path) -> None:
        import torch
        import transformers

        wrapper = torch.nn.Module()
        wrapper.model = getattr(transformers, auto_class).from_pretrained(repository, dtype=torch.float32)
        wrapper.forward = lambda *inputs: forward(wrapper.model, *inputs)
        inputs = tuple(map(torch.from_numpy, feeds().values()))
        torch.onnx.export(wrapper.eval(), inputs, path, input_names=list(feeds()), external_data=False, verbose=False)

    return make


def next_token(model: Any, input_ids: Any, attention_mask: Any, *past: Any) -> list[Any]:
    from transformers import DynamicCache

    cache = DynamicCache(zip(past[::2], past[1::2], strict=True))
    logits = model(input_ids, attention_mask, past_key_values=cache).logits
    return [logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))]


def quantize_statically(source: str, feeds: Callable[[], Feeds]) -> Maker:
    def make(path: Path) -> None:
        from types import SimpleNamespace

        from onnxruntime.quantization import QuantType, quantize_static

        batches = iter([feeds()])
        calibration = SimpleNamespace(get_next=lambda: next(batches, None))
        quantize_static(obtain(source, path.parent), path, calibration, activation_type=QuantType.QUInt8)

    return make


def in_f16(source: str) -> Maker:
    def make(path: Path) -> None:
        import onnx
        from onnxruntime.transformers.float16 import convert_float_to_float16

        onnx.save(convert_float_to_float16(onnx.load(obtain(source, path.parent)), keep_io_types=True), path)

    return make


MAKERS: dict[str, Maker] = {
    "minilm": download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm-int8": download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "piper": download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "kokoro": download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
    "whisper": export("AutoModel", "openai/whisper-tiny", mel_spectrogram, lambda model, x: model.encoder(x)[0]),
    "dinov2": export("AutoModel", "facebook/dinov2-small", image, lambda model, x: model(x)[0]),
    "smollm2": export(
        "AutoModelForCausalLM", SMOLLM2, lambda: text(128), lambda model, *inputs: model(*inputs, use_cache=False)[0]
    ),
    "smollm2-decode": export("AutoModelForCausalLM", SMOLLM2, decode_step, next_token),
    "resnet50": export("AutoModelForImageClassification", "microsoft/resnet-50", image, lambda model, x: model(x)[0]),
    "minilm-qdq": quantize_statically("minilm", lambda: sentence(128)),
    "minilm-f16": in_f16("minilm"),
    "resnet50-qdq": quantize_statically("resnet50", image),
}


def obtain(model: str, folder: Path) -> Path:
    """The model's file in the folder, which is fetched or exported if it is not there."""
    path = folder / f"{model}.onnx"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.onnx")
        MAKERS[model](partial)
        partial.rename(path)
    return path


@dataclass(frozen=True)
class Case:
    model: str
    feeds: Callable[[], Feeds]
    threads: int = 1


# The cases that the geometric mean covers.
HEADLINE = {
    "minilm-128": Case("minilm", lambda: sentence(128)),
    "minilm-int8-512": Case("minilm-int8", lambda: sentence(512)),
    "piper": Case("piper", piper_phonemes),
    "kokoro": Case("kokoro", kokoro_phonemes),
    "whisper-encoder": Case("whisper", mel_spectrogram),
    "dinov2": Case("dinov2", image),
    "smollm2-128": Case("smollm2", lambda: text(128)),
}

# Cases in which a plug-in has little to gain, and could do harm.
CONTROLS = {
    "minilm-16": Case("minilm", lambda: sentence(16)),
    "minilm-int8-16": Case("minilm-int8", lambda: sentence(16)),
    "minilm-128-two-threads": Case("minilm", lambda: sentence(128), threads=2),
    "piper-two-threads": Case("piper", piper_phonemes, threads=2),
    "smollm2-decode": Case("smollm2-decode", decode_step),
    "minilm-qdq-128": Case("minilm-qdq", lambda: sentence(128)),
    "minilm-f16-128": Case("minilm-f16", lambda: sentence(128)),
    "resnet50": Case("resnet50", image),
    "resnet50-qdq": Case("resnet50-qdq", image),
}
