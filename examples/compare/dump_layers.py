"""Dumps the output of each block of a pretrained model to a .safetensors file, for `lanewise compare`."""

import argparse

import torch
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "A port is finished when every layer agrees with the original."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--spoil", type=int, metavar="LAYER", help="drop the bias before this layer's GELU")
    arguments = parser.parse_args()

    model = AutoModel.from_pretrained(MODEL).to(getattr(torch, arguments.dtype)).eval()
    if arguments.spoil is not None:
        model.encoder.layer[arguments.spoil].intermediate.dense.bias = None

    tensors = {}

    def record(name: str, module: torch.nn.Module) -> None:
        module.register_forward_hook(lambda _module, _inputs, output: tensors.update({name: output[0].clone()}))

    # `lanewise compare` goes by natural order, so the names sort as the blocks run.
    record("embeddings", model.embeddings)
    for index, layer in enumerate(model.encoder.layer):
        record(f"layer{index}.attention", layer.attention.output)
        record(f"layer{index}.output", layer.output)
    with torch.no_grad():
        model(**AutoTokenizer.from_pretrained(MODEL)(TEXT, return_tensors="pt"))
    save_file(tensors, arguments.output)


if __name__ == "__main__":
    main()
