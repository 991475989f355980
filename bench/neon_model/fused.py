"""Models chains of the fused interpreter's handlers against the loops of the same separate operators."""

from dataclasses import dataclass

from bench.neon_model.handlers import Flags, find_path
from bench.neon_model.loops import CORES, Function, Instruction, Loop, find_loop

PRECISE = r"<\(lanewise::Precision\)0>"
F32, UNIFORM = r"\(lw_datatype\)1", r"\(lw_datatype\)0"
PRODUCT_PLUS, PRODUCT_TIMES = r"\(lanewise::Ternary\)2", r"\(lanewise::Ternary\)4"


@dataclass(frozen=True)
class Operation:
    """Patterns for a handler, and for the kernels of the separate operators that do the same."""

    handler: str
    kernels: list[str]


def binary_kernel(function: str, operand: str) -> str:
    per_row = "true" if operand == UNIFORM else "false"
    return rf"binary_kernel<[\w:]*\b{function}, {per_row}, float, float, float>"


def unary(function: str) -> Operation:
    return Operation(rf"Unary<[\w:]*\b{function}>", [rf"unary_kernel<[\w:]*\b{function}, float>"])


def binary(handler: str, kernel: str) -> Operation:
    return Operation(rf"Binary<[\w:]*\b{handler}, {F32}>", [binary_kernel(kernel, F32)])


def with_product(kind: str, position: int, operands: str = F32) -> Operation:
    """`position` says which argument the accumulator is: 0 for a factor, 2 for what the product is combined with."""
    kernels = ["Multiply", "Add" if kind == PRODUCT_PLUS else "Multiply"]
    handler = f"OfThree<{kind}, {position}ul, {operands}, {operands}>"
    return Operation(handler, [binary_kernel(kernel, operands) for kernel in kernels])


ADD, MULTIPLY = binary("Sum", "Add"), binary("Multiply", "Multiply")
CLAMP, GELU, SIGMOID = unary("Clamp"), unary(f"Gelu{PRECISE}"), unary(f"Sigmoid{PRECISE}")

# What src/operators/assembler.cc emits. None of these needs a temporary, so only the first instruction loads the
# accumulator and only the last stores it.
CHAINS = {
    "gelu(x)": [GELU],
    "gelu(x + b)": [ADD, GELU],
    "g * sigmoid(g) * u": [SIGMOID, with_product(PRODUCT_TIMES, 0)],
    "a * b + c * d": [MULTIPLY, with_product(PRODUCT_PLUS, 2)],
    "clamp(x * s + b + r) * 0.5 + 1": [
        with_product(PRODUCT_PLUS, 0),
        ADD,
        CLAMP,
        with_product(PRODUCT_PLUS, 0, UNIFORM),
    ],
}
BLOCK_ELEMENTS = 32
HEADER = ["Compiler", "Chain", "Handlers"]


def one_block(functions: dict[str, Function], chain: list[Operation]) -> Loop:
    path: list[Instruction] = []
    for index, operation in enumerate(chain):
        is_last = index == len(chain) - 1
        path += find_path(functions, operation.handler, Flags(loads=index == 0, stores=is_last, is_last=is_last))
    return Loop(path, BLOCK_ELEMENTS)


def model(compiler: str, functions: dict[str, Function], show: bool) -> list[list[str]]:
    rows = []
    for expression, chain in CHAINS.items():
        fused = one_block(functions, chain)
        kernels = [kernel for operation in chain for kernel in operation.kernels]
        separate = [find_loop(functions, rf"^void lanewise::neon::{kernel}") for kernel in kernels]
        if show:
            print(f"// {expression}, {compiler}\n{fused.assembly()}")
        row = [compiler, f"`{expression}`", fused.describe()]
        for core in CORES:
            ours, theirs = fused.cycles_per_element(core), sum(loop.cycles_per_element(core) for loop in separate)
            row.append(f"{ours:.2f}, {theirs:.2f}: {theirs / ours:.2f}")
        rows.append(row)
    return rows
