"""Models chains of the fused interpreter's handlers against the loops of the same separate operators."""

from bench.neon_model.loops import CORES, Function, Loop, find_loop, find_tail_call

PRECISE = r"<\(lanewise::Precision\)0>"
F32, UNIFORM = r"\(lw_datatype\)1", r"\(lw_datatype\)0"


def unary(function: str) -> tuple[str, str]:
    return rf"Unary<[\w:]*\b{function}>", rf"unary_kernel<[\w:]*\b{function}, float>"


def binary(handler: str, kernel: str, is_constant: bool) -> tuple[str, str]:
    operand, per_row = (UNIFORM, "true") if is_constant else (F32, "false")
    return rf"Binary<[\w:]*\b{handler}, {operand}>", rf"binary_kernel<[\w:]*\b{kernel}, {per_row}, float, float, float>"


# Patterns for each instruction's handler, and for the kernel of its operator if it has one.
INSTRUCTIONS: dict[str, tuple[str, str | None]] = {
    "load": (f"Load<{F32}>", None),
    "store": (f"Store<{F32}>", None),
    "add": binary("Sum", "Add", is_constant=False),
    "add_constant": binary("Sum", "Add", is_constant=True),
    "multiply": binary("Multiply", "Multiply", is_constant=False),
    "multiply_constant": binary("Multiply", "Multiply", is_constant=True),
    "clamp": unary("Clamp"),
    "gelu": unary(f"Gelu{PRECISE}"),
    "sigmoid": unary(f"Sigmoid{PRECISE}"),
}

# Each expression as instructions for one accumulator.
CHAINS = {
    "gelu(x)": "load gelu store",
    "gelu(x + b)": "load add gelu store",
    "g * sigmoid(g) * u": "load sigmoid multiply multiply store",
    "a * b + c * d": "load multiply store load multiply add store",
    "clamp(x * s + b + r) * 0.5 + 1": "load multiply add add clamp multiply_constant add_constant store",
}
BLOCK_ELEMENTS = 32
HEADER = ["Compiler", "Chain", "Handlers"]


def model(compiler: str, functions: dict[str, Function], show: bool) -> list[list[str]]:
    rows = []
    for expression, names in CHAINS.items():
        patterns = [INSTRUCTIONS[name] for name in names.split()]
        handlers = [find_tail_call(functions, rf"neon::handle<[\w:]*\b{handler}") for handler, _ in patterns]
        fused = Loop([instruction for handler in handlers for instruction in handler], BLOCK_ELEMENTS)
        separate = [find_loop(functions, rf"^void lanewise::neon::{kernel}") for _, kernel in patterns if kernel]
        if show:
            print(f"// {expression}, {compiler}\n{fused.assembly()}")
        row = [compiler, f"`{expression}`", fused.describe()]
        for core in CORES:
            ours, theirs = fused.cycles_per_element(core), sum(loop.cycles_per_element(core) for loop in separate)
            row.append(f"{ours:.2f}, {theirs:.2f}: {theirs / ours:.2f}")
        rows.append(row)
    return rows
