"""A core's peak of multiply-adds and its read bandwidth, as runs that take turns with the contenders."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch

from bench.frameworks.binding import Run

FLAGS = {
    "avx2": ["-DREGISTER_BYTES=32", "-mavx2", "-mfma"],
    "avx512": ["-DREGISTER_BYTES=64", "-mavx512f"],
    "avx512vbmi": ["-DREGISTER_BYTES=64", "-mavx512f"],
}


class Limits:
    def __init__(self, isa: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            library, source = Path(folder, "limits.so"), Path(__file__).with_suffix(".c")
            flags = FLAGS.get(isa, ["-DREGISTER_BYTES=16"])
            subprocess.run(
                ["cc", "-O2", "-ffp-contract=fast", "-shared", "-fPIC", *flags, source, "-o", library], check=True
            )
            self._library = ctypes.CDLL(str(library))
        self._library.multiply_add.restype = ctypes.c_size_t

    def multiply_adds(self, count: int) -> tuple[Run, float]:
        """A run of multiply-adds, and the factor from its time to that of `count` of them."""
        run = functools.partial(self._library.multiply_add, ctypes.c_size_t(200_000))
        return run, count / run()

    def reads(self, memory: torch.Tensor) -> Iterator[Run]:
        """Several ways to read all of a tensor."""
        for streams in (1, 2, 4):
            arguments = ctypes.c_void_p(memory.data_ptr()), ctypes.c_size_t(memory.nbytes), ctypes.c_size_t(streams)
            yield functools.partial(self._library.read_memory, *arguments)
