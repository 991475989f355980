"""Dumps the output of each module of a PyTorch model to a .safetensors file, with their order, for `lanewise compare`.

As a script it runs a Hugging Face text model. For any other, import `record_layers`.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from safetensors.torch import save_file

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "A port is finished when every layer agrees with the original."


def tensors_in(value: object) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, Mapping | tuple | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from tensors_in(item)


@contextmanager
def record_layers(model: torch.nn.Module, path: str, only: str = ".*") -> Iterator[None]:
    """Saves what the modules whose names match `only` return inside the `with` block.

    A tensor has its module's name, and the model's own is "output". A module's later results are name:1, name:2 and so
    on, and those of its second call name#2. A module ends after those inside it, so the first to diverge is the
    innermost one at fault.
    """
    tensors: dict[str, torch.Tensor] = {}
    calls: Counter[str] = Counter()

    def record(name: str, _module: torch.nn.Module, _inputs: object, output: object) -> None:
        calls[name] += 1
        call = name if calls[name] == 1 else f"{name}#{calls[name]}"
        for index, tensor in enumerate(tensors_in(output)):
            # A copy, because the next module may work in place.
            copy = tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
            tensors[f"{call}:{index}" if index else call] = copy

    with ExitStack() as hooks:
        for name, module in model.named_modules():
            if re.fullmatch(only, name or "output"):
                hooks.enter_context(module.register_forward_hook(partial(record, name or "output")))
        yield
    if not tensors:
        raise ValueError(f"no module that matches {only!r} returned a tensor")
    # The format keeps no order of its own.
    save_file(tensors, path, metadata={"order": "\n".join(tensors)})


def main() -> None:
    import transformers  # Here, so that record_layers does not need it.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--model", default=MODEL, help="a name on the Hugging Face Hub, or a folder")
    parser.add_argument("--dtype", choices=["float32", "float16", "bfloat16"], default="float32")
    parser.add_argument("--tokens", type=int, nargs="+", metavar="ID", help="the input, instead of a fixed sentence")
    parser.add_argument("--only", default=".*", metavar="REGEX", help="the modules to record")
    parser.add_argument(
        "--spoil", metavar="PARAMETER", help="zero this; a number is the bias before that BERT layer's GELU"
    )
    arguments = parser.parse_args()

    # AutoModel alone would leave out the head, such as a language model's lm_head.
    architectures = transformers.AutoConfig.from_pretrained(arguments.model).architectures or ["AutoModel"]
    model = getattr(transformers, architectures[0], transformers.AutoModel).from_pretrained(arguments.model)
    model = model.to(getattr(torch, arguments.dtype)).eval().requires_grad_(False)
    if (spoil := arguments.spoil) is not None:
        name = f"encoder.layer.{spoil}.intermediate.dense.bias" if spoil.isdigit() else spoil
        if name not in dict(model.named_parameters()):
            parser.error(f"--spoil: the model has no parameter {name}")
        model.get_parameter(name).zero_()

    tokens = arguments.tokens or transformers.AutoTokenizer.from_pretrained(arguments.model)(TEXT).input_ids
    with record_layers(model, arguments.output, arguments.only):
        model(input_ids=torch.tensor([tokens]))


if __name__ == "__main__":
    main()
