"""Lanewise's kernels for ExecuTorch.

register() makes every program that is loaded afterwards run on them. keep_attention() prepares a new export.
"""

from typing import Any

from ._library import VersionError, load_library

__all__ = ["VersionError", "keep_attention", "register", "set_fast_math"]


def register() -> int:
    """Puts Lanewise's kernels in front of the stock ones, for every method that is loaded later.

    It also loads ExecuTorch's llama and quantized kernels. Returns how many operators Lanewise now serves, and raises
    VersionError if the package was built against another ExecuTorch. Calling it again is harmless.
    """
    return int(load_library().lw_executorch_register())


def set_fast_math(is_on: bool) -> None:
    """Lets the functions of F16 tensors compute in F16 on Arm CPUs that can, with larger errors. It starts off."""
    load_library().lw_executorch_set_fast_math(int(is_on))


def keep_attention(program: Any, *, own_operator: bool = True) -> Any:
    """A copy of a torch.export.ExportedProgram in which each scaled_dot_product_attention stays one operator.

    Call it just before to_edge_transform_and_lower. The operator is ExecuTorch's llama::custom_sdpa wherever that can
    express the call, so the file still runs without Lanewise. Any other call becomes lanewise::attention, or with
    own_operator=False is left for ExecuTorch to take apart. A warning says so in both cases, and why.
    """
    from ._export import rewrite  # PyTorch takes seconds to import.

    return rewrite(program, own_operator)
