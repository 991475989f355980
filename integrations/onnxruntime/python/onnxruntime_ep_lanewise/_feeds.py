"""The inputs of a race: those that the user gives, and made-up ones for the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._race import InputError

Feeds = dict[str, NDArray[Any]]

_FLOATS = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
_INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(uint8)": np.uint8, "tensor(bool)": np.bool_}


def complete_feeds(declared: Sequence[Any], given: Feeds, sizes: dict[str, int]) -> Feeds:
    """Adds an array for each declared input that is not given. The given ones also fix their named dimensions."""
    free = {name for entry in declared for dim in entry.shape if isinstance(dim, str) for name in (dim, *_terms(dim))}
    if unknown := sorted(sizes.keys() - free):
        raise InputError(f"the model has no dimension {unknown[0]!r}; its free ones are {sorted(free)}")
    for entry in declared:
        if entry.name in given:
            sizes = {d: n for d, n in zip(entry.shape, given[entry.name].shape, strict=False) if type(d) is str} | sizes

    feeds, problems = dict(given), []
    random = np.random.default_rng(0)
    for entry in declared:
        try:
            if entry.name not in given:
                feeds[entry.name] = _make_up(entry, tuple(_size(dim, sizes) for dim in entry.shape), random)
        except InputError as error:
            problems.append((entry.name, str(error)))
    if problems:
        first_with = {problem: name for name, problem in reversed(problems)}  # A decoder has dozens of like inputs.
        lines = [f"  {name!r}: {problem}" for name, problem in problems if first_with[problem] == name]
        raise InputError("\n".join(["cannot make up every input", *lines]))
    return feeds


_GIVE_IT = "save it under its name with numpy.savez, and pass --inputs FILE.npz"


def _terms(dim: str) -> list[str]:
    """Exporters name a decoder's whole length "past + new"."""
    return [term.strip() for term in dim.split("+")]


def _size(dim: int | str | None, sizes: dict[str, int]) -> int:
    if dim is None:
        raise InputError(f"one of its dimensions has no name; {_GIVE_IT}")
    if isinstance(dim, int):
        return dim
    if dim in sizes:
        return sizes[dim]
    if missing := [term for term in _terms(dim) if term not in sizes and not term.isdecimal()]:
        raise InputError("give " + " ".join(f"--dim {term}=SIZE" for term in missing))
    return sum(sizes[term] if term in sizes else int(term) for term in _terms(dim))


def _make_up(entry: Any, shape: tuple[int, ...], random: np.random.Generator) -> NDArray[Any]:
    """Integers may be lengths or indices, for which most values are wrong. So only those with usual names are made."""
    name, dtype = entry.name.lower(), (_FLOATS | _INTEGERS).get(entry.type)
    if dtype is None:
        raise InputError(f"its type is {entry.type}; {_GIVE_IT}")
    if "mask" in name:
        return np.ones(shape, dtype)
    if entry.type in _FLOATS:
        return np.asarray(random.standard_normal(shape), dtype)
    if "position" in name and shape:
        return np.broadcast_to(np.arange(shape[-1]), shape).astype(dtype)
    if "token_type" in name:
        return np.zeros(shape, dtype)
    if name.endswith("input_ids") or dtype is np.uint8:
        return np.asarray(random.integers(32, size=shape), dtype)
    raise InputError(f"the meaning of its values is unknown; {_GIVE_IT}")
