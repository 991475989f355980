"""Exports a decoder with ExecuTorch's own export_llama, as docs/executorch.md tells a user to."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

CACHED = ["--use_kv_cache", "--use_sdpa_with_kv_cache"]
QUANTIZED = ["--xnnpack", "--xnnpack-extended-ops", "--quantization_mode", "8da4w", "--group_size", "32"]


def export_llama(params: dict[str, Any], weights: dict[str, Any] | None, flags: list[str], path: Path) -> None:
    """Without weights, it draws them at random."""
    import torch
    from executorch.examples.models.llama.llama_transformer import construct_transformer
    from executorch.examples.models.llama.model_args import ModelArgs

    torch.manual_seed(0)
    drawn = construct_transformer(ModelArgs(**params)).state_dict()
    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        folder = Path(name)
        (folder / "params.json").write_text(json.dumps(params))
        torch.save({key: weights[key] for key in drawn} if weights else drawn, folder / "weights.pth")
        files = ["--params", "params.json", "--checkpoint", "weights.pth", "--output_name", "model.pte"]
        command = [sys.executable, "-m", "executorch.examples.models.llama.export_llama", *files, *CACHED, *flags]
        subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
        (folder / "model.pte").replace(path)


def smollm_weights(source: str) -> dict[str, Any]:
    """The converter for SmolLM2 needs torchtune. That for SmolLM3 does not, and the two name their weights alike."""
    from executorch.examples.models.smollm3.convert_weights import load_checkpoint, smollm_to_meta
    from huggingface_hub import snapshot_download

    return dict(smollm_to_meta(load_checkpoint(snapshot_download(source, allow_patterns=["*.safetensors"]))))
