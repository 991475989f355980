"""Loads the native library, once ExecuTorch is known to be the one that it was built against."""

import ctypes
import functools
import importlib
import sys
from pathlib import Path


class VersionError(ImportError):
    """The installed ExecuTorch is not the one that the package was built against."""


def check_version() -> None:
    built_for = Path(__file__).with_name("executorch_version.txt").read_text()
    try:
        installed = importlib.import_module("executorch.version").__version__
    except ImportError:
        installed = None
    if installed != built_for:
        raise VersionError(
            f"executorch-lanewise was built against ExecuTorch {built_for}, but {installed or 'none'} is installed. "
            "Install that version, or build the package again: in Lanewise's checkout, run "
            "`pip install --force-reinstall --no-cache-dir ./integrations/executorch`."
        )


@functools.cache
def load_library() -> ctypes.CDLL:
    check_version()
    # Lanewise can only stand in front of kernels that are registered, which these are as their modules load.
    for module in ("runtime", "kernels.quantized", "extension.llm.custom_ops.custom_ops"):
        importlib.import_module(f"executorch.{module}")
    suffix = "dylib" if sys.platform == "darwin" else "so"
    return ctypes.CDLL(str(Path(__file__).with_name(f"liblanewise_executorch.{suffix}")))
