"""Races a model on stock ONNX Runtime against the same model with Lanewise."""

import argparse
from pathlib import Path
from typing import Any

import onnxruntime as ort

from . import _race, get_library_path
from ._decisions import listening
from ._feeds import complete_feeds
from ._race import InputError, progress
from ._sessions import load, race, session_options, time_shares


def dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name or not size.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=SIZE")
    return name, int(size)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--inputs", type=Path, metavar="FILE.npz", help="inputs by name; the others are made up")
    parser.add_argument(
        "--dim", type=dimension, action="append", default=[], metavar="NAME=SIZE", help="the size of a free dimension"
    )
    return _race.parse_arguments(parser)


def compare(arguments: argparse.Namespace) -> str:
    given = _race.read_arrays(arguments.inputs) if arguments.inputs else {}
    ort.register_execution_provider_library("lanewise", get_library_path())
    progress("Loading the model on stock")
    stock = load(arguments.model, session_options(arguments.threads, with_plugin=False))
    feeds = complete_feeds(stock.get_inputs(), given, dict(arguments.dim))
    try:
        expected = stock.run(None, feeds)
    except Exception as error:
        advice = "Check each --dim, or give real inputs with --inputs FILE.npz."
        raise InputError(f"stock cannot run these inputs: {str(error).strip()}\n{advice}") from None

    progress("Loading the model with Lanewise")
    options = session_options(arguments.threads, with_plugin=True)
    options.log_severity_level = 1
    with listening() as decisions:
        ours = load(arguments.model, options)
        actual = ours.run(None, feeds)
    names = [output.name for output in stock.get_outputs()]
    differences = {name: _race.difference(*pair) for name, *pair in zip(names, actual, expected, strict=True)}

    del stock, ours, actual, expected

    def start(with_plugin: bool) -> Any:
        return load(arguments.model, session_options(arguments.threads, with_plugin))

    races = _race.run_races(lambda number: race(start, feeds, number, arguments.seconds / _race.RACES))
    progress("Profiling")
    shares = time_shares(arguments.model, session_options(arguments.threads, with_plugin=True), feeds)
    return _race.report(races, differences, decisions.by_title(), shares)


if __name__ == "__main__":
    _race.print_or_exit(lambda: compare(parse_arguments()))
