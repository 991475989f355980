"""Captures the input and output of one GELU of a pretrained model, as the two .npy files beside this script."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LAYER = 2
TEXT = (
    "The ferry left the harbour at dawn, carrying forty passengers, two bicycles and a crate of oranges. "
    "By noon the wind had turned, and the captain decided to wait behind the island until the storm had passed."
)


def main() -> None:
    model = AutoModel.from_pretrained(MODEL).eval()
    block = model.encoder.layer[LAYER].intermediate

    def saver(name: str) -> object:
        return lambda _module, _inputs, output: np.save(Path(__file__).parent / name, output[0].numpy())

    # The block is a linear layer and then GELU.
    block.dense.register_forward_hook(saver("gelu_input.npy"))
    block.register_forward_hook(saver("gelu_output.npy"))
    with torch.no_grad():
        model(**AutoTokenizer.from_pretrained(MODEL)(TEXT, return_tensors="pt"))


if __name__ == "__main__":
    main()
