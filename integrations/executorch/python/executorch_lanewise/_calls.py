"""The calls to race: one on the user's inputs or on made-up ones, or a language model's prompt and step."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from executorch.exir.scalar_type import ScalarType
from executorch.exir.tensor import get_scalar_type
from numpy.typing import NDArray

from ._race import InputError

Inputs = list[Any]

GIVE_INPUTS = "save all the inputs in their order with numpy.savez, and pass --inputs FILE.npz"


@dataclass(frozen=True)
class Call:
    title: str
    inputs: Inputs
    before: list[Inputs] = field(default_factory=list)  # The calls that fill the cache for it.


def declared_tensor(method: Any, index: int) -> tuple[tuple[int, ...], Any] | None:
    """The largest shape and the type of an input, or None if it is no tensor."""
    try:
        tensor = method.input_tensor_meta(index)
    except RuntimeError:
        return None
    return tuple(tensor.sizes()), get_scalar_type(ScalarType(tensor.dtype()))


def given_call(method: Any, arrays: dict[str, NDArray[Any]]) -> Call:
    if len(arrays) != method.num_inputs():
        raise InputError(f"the method has {method.num_inputs()} inputs, and the file has {len(arrays)} arrays")
    inputs = []
    for index, (name, array) in enumerate(arrays.items()):
        declared = declared_tensor(method, index)
        if declared is None:
            inputs.append(array.item())
            continue
        tensor, dtype = torch.from_numpy(array.copy(order="C")), declared[1]
        # NumPy has no BF16, and makes F64 and S64 unless it is told otherwise. So only the kind of number must fit.
        if tensor.is_floating_point() and not dtype.is_floating_point:
            raise InputError(f"input {index} is {dtype}, and the array {name!r} in its place is {array.dtype}")
        inputs.append(tensor.to(dtype))
    return Call("The given inputs", inputs)


def made_up_call(method: Any) -> Call:
    """A .pte file does not name its inputs. An integer of 1 is valid as a token, a mask, a position and a length."""
    random, inputs = torch.Generator().manual_seed(0), []
    for index in range(method.num_inputs()):
        declared = declared_tensor(method, index)
        if declared is None:
            raise InputError(f"cannot make up input {index}, which is no tensor; {GIVE_INPUTS}")
        shape, dtype = declared
        inputs.append(
            (torch.randn(shape, generator=random) if dtype.is_floating_point else torch.ones(shape)).to(dtype)
        )
    return Call("Made-up inputs of the largest shapes: random floats, and integers of 1", inputs)


class LanguageModel:
    """A method that takes tokens and their position, as ExecuTorch's LLM runner calls it."""

    def __init__(self, program: Any, method: Any) -> None:
        def constant(name: str, default: int) -> int:
            return int(program.load_method(name).execute([])[0]) if name in program.method_names else default

        self.context = constant("get_max_context_len", constant("get_max_seq_len", 0))
        self.vocabulary = constant("get_vocab_size", 32)
        self.batch, self.most_tokens = method.input_tensor_meta(0).sizes()
        # Some exports take the position of each token, and the others that of the first.
        self.takes_each_position = method.input_tensor_meta(1).sizes()[0] > 1

    @staticmethod
    def is_one(program: Any, method: Any) -> bool:
        declared = [declared_tensor(method, index) for index in range(method.num_inputs())]
        forms = [(len(tensor[0]), tensor[1]) for tensor in declared if tensor]
        return "get_max_seq_len" in program.method_names and forms == [(2, torch.long), (1, torch.long)]

    def inputs(self, start: int, count: int) -> Inputs:
        tokens = np.random.default_rng(start).integers(self.vocabulary, size=(self.batch, count))
        return [torch.from_numpy(tokens), torch.arange(start, start + (count if self.takes_each_position else 1))]

    def prefill(self, tokens: int | None) -> Call:
        tokens = min(self.most_tokens, 512) if tokens is None else tokens
        if not 1 <= tokens <= self.most_tokens:
            raise InputError(f"--prefill is {tokens}, and the file takes from 1 to {self.most_tokens} tokens at a time")
        return Call(f"A prefill of {tokens:,} tokens", self.inputs(0, tokens))

    def step(self, position: int | None) -> Call:
        position = min(self.context - 1, 1024) if position is None else position
        if not 0 <= position < self.context:
            raise InputError(f"--position is {position}, and the file's context has positions 0 to {self.context - 1}")
        # A cache that was never written is one page of zeros, which reads far faster than real keys do.
        starts = range(0, position, self.most_tokens)
        prompt = [self.inputs(start, min(self.most_tokens, position - start)) for start in starts]
        return Call(f"A step after {position:,} tokens", self.inputs(position, 1), prompt)
