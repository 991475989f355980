"""The models of the benchmark: where each comes from, and the inputs that it is timed on."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnxruntime_ep_lanewise._feeds import Feeds

Maker = Callable[[Path], None]  # Writes a model to the path.

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOLLM2_LAYERS = 30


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


def export_decoder(attention: str, opset: int) -> Maker:
    """SmolLM2 with a cache, and with the dimensions batch, new, past and total."""

    def make(path: Path) -> None:
        import torch
        from transformers import AutoModelForCausalLM, DynamicCache

        def forward(input_ids: Any, attention_mask: Any, past: list[Any]) -> list[Any]:
            cache = DynamicCache(zip(past[::2], past[1::2], strict=True))
            logits = wrapper.model(input_ids, attention_mask, past_key_values=cache).logits
            return [logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))]

        wrapper = torch.nn.Module()
        wrapper.model = AutoModelForCausalLM.from_pretrained(
            SMOLLM2, dtype=torch.float32, attn_implementation=attention
        )
        wrapper.forward = forward
        caches = range(2 * SMOLLM2_LAYERS)
        torch.onnx.export(
            wrapper.eval(),
            (torch.ones(2, 3).long(), torch.ones(2, 8).long(), [torch.zeros(2, 3, 5, 64) for _ in caches]),
            path,
            input_names=["input_ids", "attention_mask", *(f"past_{i}" for i in caches)],
            output_names=["logits", *(f"present_{i}" for i in caches)],
            dynamic_shapes=(
                {0: "batch", 1: "new"},
                {0: "batch", 1: "total"},
                [{0: "batch", 2: "past"} for _ in caches],
            ),
            opset_version=opset,
            external_data=False,
            verbose=False,
        )

    return make


def export_with_optimum(path: Path) -> None:
    sys.exit(
        "optimum-onnx needs an environment of its own, with transformers 4.57. Export there, with the task "
        f"text-generation-with-past, and save {SMOLLM2} as {path.with_name('smollm2-optimum.onnx')}."
    )


def build_for_genai(precision: str, folder: Path) -> Path:
    """The folder that onnxruntime-genai loads, which is built if it is not there."""
    from huggingface_hub import snapshot_download

    built = folder / f"smollm2-genai-{precision}"
    if not (built / "genai_config.json").exists():
        source = snapshot_download(SMOLLM2, allow_patterns=["*.json", "*.safetensors", "*.txt"])
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-e", "cpu", "-c", str(folder / "cache")]
        subprocess.run([*builder, "-i", source, "-o", str(built), "-p", precision], check=True)
    return built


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
    "smollm2-sdpa": export_decoder("sdpa", 18),
    "smollm2-eager": export_decoder("eager", 18),
    "smollm2-opset23": export_decoder("sdpa", 23),
    "smollm2-optimum": export_with_optimum,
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
        unfinished = path.with_suffix(".partial.onnx")
        MAKERS[model](unfinished)
        unfinished.rename(path)
    return path


@dataclass(frozen=True)
class Case:
    model: str
    feeds: Callable[[], Feeds] = dict
    sizes: dict[str, int] = field(default_factory=dict)  # For the inputs that are made up.
    threads: int = 1


def decoding(form: str, new: int, past: int, threads: int = 1) -> Case:
    names = ("sequence_length", "past_sequence_length") if form == "optimum" else ("new", "past")

    def feeds() -> Feeds:
        return text(past + new) | {"input_ids": tokens(new, 1000, 20000)}

    return Case(f"smollm2-{form}", feeds, dict(zip(names, (new, past), strict=True)), threads)


DECODER_FORMS = ("sdpa", "eager", "opset23", "optimum")

CASES = {
    **{f"{model}-{n}": Case(model, partial(sentence, n)) for model in ("minilm", "minilm-int8") for n in (128, 512)},
    "whisper-encoder": Case("whisper", mel_spectrogram),
    "dinov2": Case("dinov2", image),
    "piper": Case("piper", piper_phonemes),
    "kokoro": Case("kokoro", kokoro_phonemes),
    "smollm2-sdpa-prefill-512": decoding("sdpa", 512, 0),
    "smollm2-sdpa-step-1024": decoding("sdpa", 1, 1024),
    **{f"smollm2-{form}-prefill-1024": decoding(form, 1024, 0) for form in DECODER_FORMS},
    **{f"smollm2-{form}-step-2048": decoding(form, 1, 2048) for form in DECODER_FORMS},
    # In these a plug-in has little to gain, and could do harm.
    **{f"{model}-16": Case(model, partial(sentence, 16)) for model in ("minilm", "minilm-int8")},
    "smollm2-sdpa-prefill-16": decoding("sdpa", 16, 0),
    "smollm2-sdpa-step-16": decoding("sdpa", 1, 16),
    "smollm2-sdpa-step-2048-two-threads": decoding("sdpa", 1, 2048, threads=2),
    "minilm-128-two-threads": Case("minilm", partial(sentence, 128), threads=2),
    "piper-two-threads": Case("piper", piper_phonemes, threads=2),
    "minilm-qdq-128": Case("minilm-qdq", partial(sentence, 128)),
    "minilm-f16-128": Case("minilm-f16", partial(sentence, 128)),
    "resnet50": Case("resnet50", image),
    "resnet50-qdq": Case("resnet50-qdq", image),
}
