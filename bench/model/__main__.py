"""Models benchmark cells on Arm, from the instructions that they execute under qemu."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from subprocess import CalledProcessError

from bench.model.cycles import CORES, cycles
from bench.model.trace import Machine, trace_cell
from bench.page import PAGE, replace_sections, table

FUNCTIONS = ["exp", "log", "sigmoid", "tanh", "gelu", "gelu_tanh", "elu", "sin"]
CHAINS = ["bias_gelu", "gated_silu", "masked_softmax", "rotary", "six_cheap"]
GROUPS = {
    "F32 functions": [f"unary/f32/{name}" for name in FUNCTIONS],
    "F16 functions": [f"unary/f16/{name}" for name in FUNCTIONS],
    "Softmax": [f"softmax/f32/{channels}" for channels in (64, 197, 1024)],
    "A sum and its norm": [f"subgraph/f32/l2/add_{kind}_norm" for kind in ("rms", "layer")],
    "Quantize": ["quantize/s8/tensor/pytorch", "dequantize/s8/tensor", "dynamic/s8/token"],
    "QS8": ["binary/qs8/add", "unary/qs8/leaky_relu", "unary/qs8/sigmoid"],
    "Fused chains": [f"subgraph/f32/l2/{chain}" for chain in CHAINS],
}


@dataclass(frozen=True)
class Target:
    machine: Machine
    cores: dict[str, str]


A76 = "CPU architecture: 8\nCPU part\t: 0xd0b"
A7 = "CPU architecture: 7\nCPU part\t: 0xc07\nFeatures\t: half thumb vfp edsp neon vfpv3 vfpv4 idiva idivt vfpd32"
TARGETS = {
    "neonfp16": Target(Machine("qemu-aarch64", "cortex-a76", "aarch64-linux-gnu", A76), CORES),
    "neonv7": Target(Machine("qemu-arm", "cortex-a7", "arm-linux-gnueabihf", A7), {}),
}


def ratios_of(benchmark: Path, isa: str, cell: str) -> list[float]:
    """The peer's instructions over Lanewise's, and then the same for each core's cycles."""
    race = trace_cell(TARGETS[isa].machine, benchmark, f"{isa}/{cell}")
    ratios = [len(race.peer) / len(race.lanewise)]
    ratios += [cycles(race.peer, core) / cycles(race.lanewise, core) for core in TARGETS[isa].cores]
    per_element = f"{len(race.lanewise) / race.elements:.2f} instructions an element"
    print(f"{cell:36} {per_element:32}", *(f"{ratio:6.2f}" for ratio in ratios), flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.model", description=__doc__)
    parser.add_argument("isa", choices=TARGETS)
    parser.add_argument("benchmark", type=Path, help="lanewise_bench, built for that ISA with XNNPACK")
    parser.add_argument("cells", nargs="*", help="default: those of docs/performance.md, whose table is rewritten")
    arguments = parser.parse_args()
    try:
        for cell in arguments.cells:
            ratios_of(arguments.benchmark, arguments.isa, cell)
        if arguments.cells:
            return
        rows = []
        for title, cells in GROUPS.items():
            columns = zip(*(ratios_of(arguments.benchmark, arguments.isa, cell) for cell in cells), strict=True)
            rows.append([title, *(f"{geometric_mean(column):.2f} ({min(column):.2f})" for column in columns)])
        cores = (f"Cycles, {core}" for core in TARGETS[arguments.isa].cores.values())
        replace_sections(PAGE, {arguments.isa: table(["Modelled", "Instructions", *cores], rows)})
    except (OSError, ValueError, CalledProcessError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
