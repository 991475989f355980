"""Dumps PyTorch's layers as `encoder --dump` does, and prints the token ids to give to the encoder."""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the model's folder")
    parser.add_argument("sentences", nargs="+")
    parser.add_argument("--dump", type=Path, required=True, help="the folder to write")
    arguments = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModel.from_pretrained(arguments.model).float().eval()
    for index, sentence in enumerate(arguments.sentences):
        # Padded, so that the mask has work to do.
        inputs = tokenizer(sentence, padding=True, pad_to_multiple_of=8, return_tensors="pt")
        with torch.no_grad():
            states = [state[0] for state in model(**inputs, output_hidden_states=True).hidden_states]
        mean = states[-1][inputs["attention_mask"][0] == 1].mean(dim=0)
        tensors = {f"layer{i}": state for i, state in enumerate(states[1:])}
        tensors |= {"embeddings": states[0], "pooled": mean / mean.norm()}

        folder = arguments.dump / f"sentence{index}"
        folder.mkdir(parents=True, exist_ok=True)
        for name, tensor in tensors.items():
            np.save(folder / name, tensor.numpy())
        print(",".join(map(str, inputs["input_ids"][0].tolist())))


if __name__ == "__main__":
    main()
