"""Models benchmark cells on Arm, from the instructions that they execute under qemu."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from subprocess import CalledProcessError

from bench.model.cycles import CORES, Core, cycles, share_of_multiply_adds
from bench.model.trace import Machine, trace_cell
from bench.page import PAGE, replace_sections, table

FUNCTIONS = ["exp", "log", "sigmoid", "tanh", "gelu", "gelu_tanh", "elu", "sin"]
CHAINS = ["bias_gelu", "gated_silu", "masked_softmax", "rotary", "six_cheap"]
GROUPS = {
    "F32 functions": [f"unary/f32/{name}" for name in FUNCTIONS],
    "F16 functions, with fast math": [f"fast/f16/{name}" for name in FUNCTIONS],
    "F16 functions, by default": [f"unary/f16/{name}" for name in FUNCTIONS],
    "Softmax": [f"softmax/f32/{channels}" for channels in (64, 197, 1024)],
    "A sum and its norm": [f"subgraph/f32/l2/add_{kind}_norm" for kind in ("rms", "layer")],
    "Quantize": ["quantize/s8/tensor/pytorch", "dequantize/s8/tensor", "dynamic/s8/token"],
    "QS8": ["binary/qs8/add", "binary/qs8/multiply", "unary/qs8/leaky_relu", "unary/qs8/sigmoid"],
    "Fused chains": [f"subgraph/f32/l2/{chain}" for chain in CHAINS],
}
ATTENTION = {
    "An encoder of 128 tokens": "attention/f32/encoder/12x12x128x128x32",
    "A causal prompt of 256": "attention/f32/causal/9x3x256x256x64",
    **{f"A step after 1,024, {t.upper()} cache": f"attention/{t}/decode/9x3x1x1024x64" for t in ("f32", "f16", "s8")},
}


@dataclass(frozen=True)
class Target:
    machine: Machine
    cores: list[Core]


A76 = "CPU architecture: 8\nCPU part\t: 0xd0b"
A7 = "CPU architecture: 7\nCPU part\t: 0xc07\nFeatures\t: half thumb vfp edsp neon vfpv3 vfpv4 idiva idivt vfpd32"
TARGETS = {
    "neonfp16": Target(Machine("qemu-aarch64", "cortex-a76", "aarch64-linux-gnu", A76), CORES),
    "neonv7": Target(Machine("qemu-arm", "cortex-a7", "arm-linux-gnueabihf", A7), []),
}


@dataclass(frozen=True)
class Modelled:
    ratios: list[float]  # The peer's instructions over Lanewise's, and then the same for each core's cycles.
    cycles_each: list[float]  # Lanewise's for an element, on each core.
    multiply_adds: float  # Their share of Lanewise's instructions.


def model(benchmark: Path, isa: str, cell: str) -> Modelled:
    race, cores = trace_cell(TARGETS[isa].machine, benchmark, f"{isa}/{cell}"), TARGETS[isa].cores
    ours = [cycles(race.lanewise, core) for core in cores]
    ratios = [len(race.peer) / len(race.lanewise)]
    ratios += [cycles(race.peer, core) / taken for core, taken in zip(cores, ours, strict=True)]
    per_element = f"{len(race.lanewise) / race.elements:.2f} instructions an element"
    print(f"{cell:44} {per_element:32}", *(f"{ratio:6.2f}" for ratio in ratios), flush=True)
    share = share_of_multiply_adds(race.lanewise) if cores else 0
    return Modelled(ratios, [taken / race.elements for taken in ours], share)


def groups_table(modelled: dict[str, Modelled], cores: list[Core]) -> str:
    rows = []
    for title, cells in GROUPS.items():
        instructions, *on_cores = zip(*(modelled[cell].ratios for cell in cells), strict=True)
        figures = [
            geometric_mean(instructions),
            *(f for ratios in on_cores for f in (geometric_mean(ratios), min(ratios))),
        ]
        rows.append([title, *(f"{figure:.2f}" for figure in figures)])
    columns = (f"{kind}, {core.title}" for core in cores for kind in ("Mean of cycles", "Worst"))
    return table(["Modelled", "Mean of instructions", *columns], rows)


def attention_table(modelled: dict[str, Modelled], cores: list[Core]) -> str:
    rows = []
    for title, cell in ATTENTION.items():
        # A pair of a query and a key needs one multiply-add for each element of the key, and one for each of the value.
        needed, result = 2 * int(cell.rpartition("x")[2]), modelled[cell]
        peaks = (needed / core.peak / taken for core, taken in zip(cores, result.cycles_each, strict=True))
        shares = (f"{share:.0%}" for share in (result.multiply_adds, *peaks))
        rows.append([title, *shares, *(f"{ratio:.2f}" for ratio in result.ratios[1:])])
    columns = (f"{kind}, {core.title}" for kind in ("Of the peak", "Against XNNPACK") for core in cores)
    return table(["Modelled", "Multiply-adds", *columns], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.model", description=__doc__)
    parser.add_argument("isa", choices=TARGETS)
    parser.add_argument("benchmark", type=Path, help="lanewise_bench, built for that ISA with XNNPACK")
    parser.add_argument("cells", nargs="*", help="default: those of docs/performance.md, whose tables are rewritten")
    arguments = parser.parse_args()
    cores = TARGETS[arguments.isa].cores
    cells = arguments.cells or [
        cell for group in (*GROUPS.values(), ATTENTION.values() if cores else []) for cell in group
    ]
    try:
        with ProcessPoolExecutor() as pool:
            modelled = dict(
                zip(cells, pool.map(partial(model, arguments.benchmark, arguments.isa), cells), strict=True)
            )
        if arguments.cells:
            return
        if cores:
            replace_sections(PAGE, {arguments.isa: groups_table(modelled, cores)})
            replace_sections(PAGE, {f"{arguments.isa} attention": attention_table(modelled, cores)})
        else:  # Counts of instructions alone say too little for the page.
            print(groups_table(modelled, cores))
    except (OSError, ValueError, CalledProcessError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
