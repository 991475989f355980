"""Races a .pte file on ExecuTorch's stock kernels against the same file on Lanewise's."""

import argparse
from pathlib import Path

from . import _race
from ._switch import Switch


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--inputs", type=Path, metavar="FILE.npz", help="all inputs, in order (default: made up)")
    parser.add_argument("--prefill", type=int, metavar="TOKENS", help="race a language model on a prompt this long")
    parser.add_argument("--position", type=int, metavar="TOKENS", help="race its step after this many tokens")
    parser.add_argument("--method", default="forward", help="(default: forward)")
    parser.add_argument("--data", type=Path, metavar="FILE.ptd", help="the weights, if the model keeps them apart")
    return _race.parse_arguments(parser)


def compare(arguments: argparse.Namespace) -> str:
    _race.progress("Loading ExecuTorch")
    switch = Switch()
    from ._racing import Model  # It imports ExecuTorch, whose version Switch has now checked.

    model = Model(switch, arguments.model, arguments.threads, arguments.method, arguments.data)
    calls = model.calls(arguments.inputs, arguments.prefill, arguments.position)
    return "\n\n".join(model.report(call, arguments.seconds / len(calls)) for call in calls)


if __name__ == "__main__":
    _race.print_or_exit(lambda: compare(parse_arguments()))
