"""Races the calls of one .pte file."""

from pathlib import Path
from typing import Any

import torch
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
from executorch.runtime import Runtime

from . import _race
from ._calls import GIVE_INPUTS, Call, LanguageModel, given_call, made_up_call
from ._race import InputError, progress
from ._switch import OWN_OPERATOR, Mode, Switch


def as_array(output: Any) -> Any:
    if not isinstance(output, torch.Tensor):
        return output
    return (output.float() if output.dtype == torch.bfloat16 else output).numpy()


def race(switch: Switch, stock_method: Any, method: Any, call: Call, seconds: float) -> list[_race.Rounds]:
    def run(with_lanewise: bool) -> None:
        switch.to(Mode.LANEWISE if with_lanewise else Mode.STOCK)
        (method if with_lanewise else stock_method).execute(call.inputs, clone_outputs=False)

    return _race.run_races(lambda _: _race.take_turns(run, seconds / _race.RACES))


class Model:
    def __init__(self, switch: Switch, path: Path, threads: int, method: str = "forward", data: Path | None = None):
        if missing := [file for file in (path, data) if file and not file.is_file()]:
            raise InputError(f"there is no file {missing[0]}")
        _unsafe_reset_threadpool(threads)  # A delegate keeps the pool that it finds as it loads.
        self.switch, self.path, self.method, self.data = switch, path, method, data

    def _load_program(self) -> Any:
        try:
            program = Runtime.get().load_program(self.path, data_path=self.data)
        except RuntimeError as error:
            with_data = f", with {self.data} as its .ptd file" if self.data else ""
            raise InputError(f"ExecuTorch cannot load {self.path} as a .pte file{with_data}: {error}") from None
        if self.method not in program.method_names:
            raise InputError(
                f"the file has no method {self.method!r}; give --method one of {sorted(program.method_names)}"
            )
        return program

    def calls(self, inputs: Path | None = None, prefill: int | None = None, position: int | None = None) -> list[Call]:
        """For a language model, the prefill or the step that is asked for, and both if neither is."""
        program = self._load_program()
        method = program.metadata(self.method)
        is_language_model = inputs is None and LanguageModel.is_one(program, method)
        if not is_language_model:
            if prefill is not None or position is not None:
                raise InputError("--prefill and --position are for a language model with a cache, without --inputs")
            return [given_call(method, _race.read_arrays(inputs)) if inputs else made_up_call(method)]
        model = LanguageModel(program, method)
        calls = [model.prefill(prefill)] if prefill is not None or position is None else []
        return calls + ([model.step(position)] if position is not None or prefill is None else [])

    def first_run(self, call: Call, mode: Mode) -> tuple[Any, list[Any]]:
        """A new method, so that no state is left from another run, and its outputs."""
        method = self._load_program().load_method(self.method)
        try:
            self.switch.to(Mode.LANEWISE)  # The cache is the same for both sides, and Lanewise fills it sooner.
            for inputs in call.before:
                method.execute(inputs)
            self.switch.to(mode)
            return method, [as_array(output) for output in method.execute(call.inputs)]
        except RuntimeError as error:
            raise InputError(f"ExecuTorch cannot run these inputs: {error}\nTo give others, {GIVE_INPUTS}.") from None

    def report(self, call: Call, seconds: float) -> str:
        progress(f"{call.title}\nRunning on stock")
        expected = self.first_run(call, Mode.STOCK)[1]
        progress("Running with Lanewise")
        method, actual = self.first_run(call, Mode.LANEWISE)
        pairs = enumerate(zip(actual, expected, strict=True))
        differences = {f"output {index}": _race.difference(*pair) for index, pair in pairs}
        races = race(self.switch, method, method, call, seconds)

        progress("Profiling")
        claimed, left = self.switch.decisions(lambda: method.execute(call.inputs))
        shares = self.switch.time_shares(lambda: [method.execute(call.inputs, clone_outputs=False) for _ in range(3)])
        decisions = {"Claimed": claimed, "Left to the stock kernels, besides what Lanewise has no kernel for": left}
        title = f"== {call.title}"
        if OWN_OPERATOR in claimed:
            title += f"\nStock cannot run this file, which has {OWN_OPERATOR}. Both sides ran that on Lanewise."
        return f"{title}\n{_race.report(races, differences, decisions, shares)}"
