"""Models Lanewise's NEON code with llvm-mca, for docs/performance.md."""

import argparse
from pathlib import Path

from bench.neon_model import functions, fused
from bench.neon_model.loops import CORES, disassemble
from bench.page import PAGE, replace_sections, table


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
    parser.add_argument("--fused", action="store_true", help="model fused chains, which needs nothing of XNNPACK")
    parser.add_argument("--show", action="store_true", help="print the loops")
    parser.add_argument("--write", action="store_true", help="put the table into docs/performance.md")
    arguments = parser.parse_args()
    subject, section = (fused, "neon_fused") if arguments.fused else (functions, "neon")
    try:
        rows = []
        for compiler, *files in arguments.build:
            code = {name: function for path in files for name, function in disassemble(Path(path)).items()}
            rows += subject.model(compiler, code, arguments.show)
        text = table([*subject.HEADER, *(f"{core}, modelled" for core in CORES)], rows)
        print(text)
        if arguments.write:
            replace_sections(PAGE, {section: text})
    except (OSError, ValueError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
