"""Lanewise as a plugin execution provider for ONNX Runtime 1.24 or later.

ort.register_execution_provider_library("lanewise", get_library_path())
options = ort.SessionOptions()
options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == get_ep_name()], {})
"""

import sys
from pathlib import Path

__all__ = ["get_ep_name", "get_ep_names", "get_library_path"]


def get_library_path() -> str:
    """The shared library, for onnxruntime.register_execution_provider_library."""
    suffix = "dylib" if sys.platform == "darwin" else "so"
    return str(Path(__file__).resolve().with_name(f"libonnxruntime_ep_lanewise.{suffix}"))


def get_ep_name() -> str:
    """The provider's ep_name among onnxruntime.get_ep_devices()."""
    return "LanewiseExecutionProvider"


def get_ep_names() -> list[str]:
    """The names of all providers in the library."""
    return [get_ep_name()]
