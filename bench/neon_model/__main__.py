"""Models the main loops of Lanewise's and XNNPACK's F32 NEON kernels with llvm-mca, for docs/performance.md."""

import argparse
import re
from pathlib import Path
from statistics import geometric_mean

from bench.neon_model.loops import Function, Loop, disassemble, main_loop
from bench.page import PAGE, replace_sections, table

# LLVM 19 has a scheduling model of each of these cores itself; most Cortex-A7x and X cores borrow another's.
CORES = ["cortex-a55", "neoverse-v2"]

# The kernels that XNNPACK's src/configs/unary-elementwise-config.c chooses on AArch64.
XNNPACK_KERNELS = {
    "exp": "xnn_f32_vexp_ukernel__neon_rational_3_2_div_u16",
    "log": "xnn_f32_vlog_ukernel__neon_rational_3_3_div_u8",
    "sigmoid": "xnn_f32_vsigmoid_ukernel__neonfma_rr1_lut64_p2_nr2recps_u16",
    "tanh": "xnn_f32_vtanh_ukernel__neon_rational_9_8_div_u16",
    "gelu": "xnn_f32_vgelu_ukernel__neon_rational_12_10_div_u8",
    "gelu_tanh": "xnn_f32_vapproxgelu_ukernel__neon_rational_12_10_div_u8",
    "elu": "xnn_f32_velu_ukernel__neonfma_rr1_lut16_p3_u16",
    "sin": "xnn_f32_vsin_ukernel__neon_rational_5_4_div_u16",
}


def lanewise_pattern(kind: str) -> str:
    struct = "Sinusoid" if kind == "sin" else kind.title().replace("_", "")
    # An approximation's precision is the first enumerator, kSingle.
    return rf"lanewise::neon::unary_kernel<.*\b{struct}<\(lanewise::Precision\)0(, false)?>, float>"


def find_loop(functions: dict[str, Function], pattern: str) -> Loop:
    loop = main_loop([function for name, function in functions.items() if re.search(pattern, name)])
    if loop is None:
        raise ValueError(f"no function that matches {pattern} has a vector loop")
    return loop


def describe(loop: Loop) -> str:
    return f"{loop.elements}, {len(loop.instructions)}, {loop.scalar_instructions}, {loop.spills}"


def model(compiler: str, files: list[Path], show: bool) -> list[list[str]]:
    functions = {name: function for path in files for name, function in disassemble(path).items()}
    rows = []
    ratios: dict[str, list[float]] = {core: [] for core in CORES}
    for kind, kernel in XNNPACK_KERNELS.items():
        ours, theirs = find_loop(functions, lanewise_pattern(kind)), find_loop(functions, f"^_?{kernel}$")
        if show:
            print(f"// {kind}, {compiler}\n{ours.assembly()}\n// {kernel}\n{theirs.assembly()}")
        row = [compiler, kind, describe(ours), describe(theirs)]
        for core in CORES:
            our_cycles, their_cycles = ours.cycles_per_element(core), theirs.cycles_per_element(core)
            ratios[core].append(their_cycles / our_cycles)
            row.append(f"{our_cycles:.2f}, {their_cycles:.2f}: {ratios[core][-1]:.2f}")
        rows.append(row)
    means = (geometric_mean(ratios[core]) for core in CORES)
    return [*rows, [compiler, "**mean**", "", "", *(f"**{m:.2f} {'met' if m >= 1 else 'missed'}**" for m in means)]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.neon_model", description=__doc__)
    parser.add_argument(
        "--build",
        action="append",
        nargs="+",
        required=True,
        metavar=("COMPILER", "FILE"),
        help="a compiler's name, then objects, archives or assembly that it made of both libraries; may be repeated",
    )
    parser.add_argument("--show", action="store_true", help="print the loops")
    parser.add_argument("--write", action="store_true", help="put the table into docs/performance.md")
    arguments = parser.parse_args()
    header = ["Compiler", "Function", "Lanewise's loop", "XNNPACK's loop", *(f"{core}, modelled" for core in CORES)]
    try:
        rows = [row for name, *files in arguments.build for row in model(name, [*map(Path, files)], arguments.show)]
        print(table(header, rows))
        if arguments.write:
            replace_sections(PAGE, {"neon": table(header, rows)})
    except (OSError, ValueError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
