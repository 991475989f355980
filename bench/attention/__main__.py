"""Races a shared Lanewise's attention against PyTorch's and ONNX Runtime's, and prints a table in Markdown."""

import argparse
import os
import re
from pathlib import Path

from bench.frameworks.__main__ import prepare_process


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.attention", description=__doc__)
    parser.add_argument("library", type=Path, help="liblanewise.so")
    parser.add_argument("--isa", help="default: this CPU's best")
    parser.add_argument("--survey", action="store_true", help="race all real head sizes and groups, and not the models")
    parser.add_argument("--filter", type=re.compile, default="", help="a regular expression for the cells' names")
    parser.add_argument("--rounds", type=int, default=9, help="how many turns each contender gets")
    arguments = parser.parse_args()
    prepare_process(arguments.isa)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"

    import torch

    from bench.attention import cells, race
    from bench.frameworks.binding import Lanewise

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        library = Lanewise(arguments.library, arguments.isa)
    except (OSError, RuntimeError) as error:
        parser.error(str(error))
    chosen = [
        cell for cell in (cells.survey() if arguments.survey else cells.MODELS) if arguments.filter.search(cell.name)
    ]
    if not chosen:
        parser.error(f"no cell matches {arguments.filter.pattern}")
    print("|", " | ".join(race.COLUMNS), "|\n" + "|---" * len(race.COLUMNS) + "|")
    track = race.Track(library, arguments.rounds, is_thorough=not arguments.survey)
    for cell in chosen:
        print("|", " | ".join(track.race(cell)), "|", flush=True)


if __name__ == "__main__":
    main()
