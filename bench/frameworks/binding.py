"""As much of lanewise.h as the races need, through ctypes, on PyTorch's tensors."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from ctypes import POINTER, Structure, byref, c_char_p, c_double, c_float, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import TypeAlias

import torch

Run: TypeAlias = Callable[[], object]

PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP = range(4)
CONVENTION_ONNX = 0
NORM_LAYER, NORM_RMS = range(2)


class Format(Structure):
    _fields_ = [("datatype", c_int), ("scale", c_float), ("zero_point", c_int32)]


class Layout(Structure):
    _fields_ = [("rank", c_size_t), ("dims", POINTER(c_size_t)), ("strides", POINTER(ctypes.c_ssize_t))]


class Scalar(Structure):
    _fields_ = [("datatype", c_int), ("real", c_double), ("imaginary", c_double), ("integer", c_int64)]


class Scheme(Structure):
    _fields_ = [
        ("policy", c_int),
        ("axis", c_int),
        ("group_size", c_size_t),
        ("scale_type", c_int),
        ("zero_point_type", c_int),
    ]


class Tolerance(Structure):
    _fields_ = [("absolute", c_double), ("relative", c_double), ("ulps", c_double)]


def layout_of(shape: tuple[int, ...], strides: tuple[int, ...] | None = None) -> Layout:
    steps = None if strides is None else (ctypes.c_ssize_t * len(strides))(*strides)
    return Layout(len(shape), (c_size_t * len(shape))(*shape), steps)


def layout(shape: tuple[int, ...], strides: tuple[int, ...] | None = None) -> object:
    """A pointer to an lw_layout."""
    return byref(layout_of(shape, strides))


def c_argument(value: object) -> object:
    return c_void_p(value.data_ptr()) if isinstance(value, torch.Tensor) else value


class Lanewise:
    def __init__(self, library: Path, isa: str | None) -> None:
        self._library = ctypes.CDLL(str(library.resolve()))
        for name in ("lw_last_error", "lw_isa_name"):
            getattr(self._library, name).restype = c_char_p
        self._call("lw_select_isa", isa.encode() if isa else None)
        self.isa: str = self._library.lw_isa_name().decode()
        self.datatypes = self._numbers("datatype")
        self.unary_kinds = self._numbers("unary")
        self.binary_kinds = self._numbers("binary")
        self.reduce_kinds = self._numbers("reduce")

    def format(self, datatype: str) -> Format:
        return Format(self.datatypes[datatype])

    def operator(
        self,
        family: str,
        create: Sequence[object],
        reshape: Sequence[object],
        setup: Sequence[object],
        flags: int = 0,
        pool: c_void_p | None = None,
    ) -> Run:
        """Takes an operator through lw_create_<family>, reshape and setup, and runs it once."""
        op = c_void_p()
        self._call(f"lw_create_{family}", *create, flags, byref(op))
        self._call(f"lw_reshape_{family}", op, *reshape)
        self._call(f"lw_setup_{family}", op, *map(c_argument, setup))
        self._call("lw_run_operator", op, None)
        run = functools.partial(self._library.lw_run_operator, op, pool)
        vars(run)["tensors"] = setup  # The operator holds only their addresses.
        return run

    def _numbers(self, enum: str) -> dict[str, int]:
        """Every name that lw_<enum>_name gives, with its value."""
        name_of = getattr(self._library, f"lw_{enum}_name")
        name_of.restype = c_char_p
        numbers: dict[str, int] = {}
        while name := name_of(len(numbers)):
            numbers[name.decode()] = len(numbers)
        return numbers

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self._library, name)(*arguments) != 0:
            raise RuntimeError(self._library.lw_last_error().decode())
