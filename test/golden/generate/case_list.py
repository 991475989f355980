"""Collects golden cases and writes them as a JSON list beside one .safetensors file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from safetensors.numpy import save

Array = npt.NDArray[Any]
Json = dict[str, Any]

# A tolerance of zero compares by value, so a NaN's payload and a zero's sign are free.
BY_VALUE: Json = {"absolute": 0}

DATATYPES = {
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float64": "f64",
    "complex64": "c64",
    "complex128": "c128",
    "bool": "bool",
    "int8": "s8",
    "uint8": "u8",
    "int16": "s16",
    "uint16": "u16",
    "int32": "s32",
    "uint32": "u32",
    "int64": "s64",
    "uint64": "u64",
    "int4": "s4",
    "uint4": "u4",
    "float8_e4m3fn": "f8e4m3fn",
    "float8_e5m2": "f8e5m2",
}


@dataclass(frozen=True)
class Quantized:
    """8-bit codes that stand for (code - zero_point) * scale."""

    codes: Array
    scale: float
    zero_point: int


Tensors = Mapping[str, Array | Quantized | None]


def datatype_of(array: Array) -> str:
    return DATATYPES[array.dtype.name]


class CaseList:
    def __init__(self, name: str, source: str) -> None:
        self.name = name
        self._source = source
        self._cases: dict[str, Json] = {}
        self._tensors: dict[str, Array] = {}
        self._name_by_content: dict[tuple[str, tuple[int, ...], bytes], str] = {}
        self.left_out: dict[str, list[str]] = {}

    def add(
        self,
        name: str,
        operator: str,
        tensors: Tensors,
        parameters: Json | None = None,
        *,
        tolerance: Json | None = None,
        tile: Sequence[int] | None = None,
    ) -> None:
        if name in self._cases:
            raise ValueError(f"two cases are named {name}")
        references = {
            role: self._reference(f"{name}.{role}", tensor) for role, tensor in tensors.items() if tensor is not None
        }
        optional = {"parameters": parameters, "tile": tile, "tolerance": tolerance}
        self._cases[name] = {"name": name, "operator": operator, "tensors": references} | {
            key: value for key, value in optional.items() if value
        }

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out.setdefault(reason, []).append(name)

    def write(self, folder: Path) -> int:
        """Writes one case a line, so that a change reads well in a diff. Returns the number of cases."""
        archive = f"{self.name}.safetensors"
        (folder / archive).write_bytes(save(self._tensors))
        cases = ",\n".join(json.dumps(case, allow_nan=False) for case in self._cases.values())
        head = f'"source": {json.dumps(self._source)},\n"archive": "{archive}"'
        (folder / f"{self.name}.json").write_text(f'{{{head},\n"cases": [\n{cases}\n]}}\n')
        return len(self._cases)

    def _reference(self, name: str, tensor: Array | Quantized) -> str | Json:
        if isinstance(tensor, Quantized):
            return {
                "data": self._store(name, tensor.codes),
                "type": "q" + datatype_of(tensor.codes),
                "scale": tensor.scale,
                "zero_point": tensor.zero_point,
            }
        datatype = datatype_of(tensor)
        # The file format has no name for these types.
        if datatype in ("s4", "u4"):
            return {"data": self._store(name, tensor.astype("i1" if datatype == "s4" else "u1")), "type": datatype}
        if datatype in ("c64", "c128"):
            raw = np.frombuffer(tensor.tobytes(), np.uint8)
            return {"data": self._store(name, raw), "type": datatype, "shape": tensor.shape}
        return self._store(name, tensor)

    def _store(self, name: str, array: Array) -> str:
        """Equal tensors are stored once, under the name of their first use."""
        name = self._name_by_content.setdefault((array.dtype.name, array.shape, array.tobytes()), name)
        self._tensors[name] = array.copy(order="C")
        return name
