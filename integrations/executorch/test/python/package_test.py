"""register(), and python -m executorch_lanewise."""

import re
import subprocess
import sys
from pathlib import Path

import executorch_lanewise
import numpy as np
import pytest
from executorch_lanewise._race import InputError
from executorch_lanewise._racing import Model

MODELS = Path(__file__).parent.parent / "models"


def command(*arguments, cwd=None):
    words = [sys.executable, "-m", "executorch_lanewise", *map(str, arguments), "--seconds", "0"]
    return subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)


def test_registers_once(registered):
    assert registered > 100
    assert executorch_lanewise.register() == registered


@pytest.mark.parametrize(("text", "named"), [('__version__ = "1.4.0"', "1.4.0"), ("import absent", "none")])
def test_names_another_executorch_before_it_loads_anything(tmp_path, text, named):
    (tmp_path / "executorch").mkdir()
    (tmp_path / "executorch/__init__.py").touch()
    (tmp_path / "executorch/version.py").write_text(text)
    result = command(MODELS / "encoder.pte", cwd=tmp_path)
    assert result.returncode == 1
    assert re.search(rf"error: .* built against ExecuTorch 1\.\S+, but {named} is installed", result.stderr)


def test_races_a_language_models_prefill_and_step():
    result = command(MODELS / "llama.pte", "--prefill", 20, "--position", 90)
    assert result.returncode == 0, result.stderr
    assert "Race 4 of 4" in result.stderr
    _, prefill, step = result.stdout.split("== ")
    for report, title in ((prefill, "A prefill of 20 tokens"), (step, "A step after 90 tokens")):
        assert re.match(title + r"\nSpeedup: [\d.]+ \([\d.]+ to [\d.]+\)", report)
        assert 0 < float(re.search(r"output 0: (\S+), in values up to", report)[1]) < 1e-4
        assert "2 x llama::custom_sdpa.out\n" in report
        assert "4 x llama::update_cache.out: stock is as fast on these shapes" in report
        assert re.search(r"Where the time goes with Lanewise\n +[\d.]+% ", report)


def test_races_the_users_inputs(tmp_path):
    np.savez(tmp_path / "inputs.npz", np.arange(70, dtype=np.int32)[None] % 16)
    result = command(MODELS / "encoder.pte", "--inputs", tmp_path / "inputs.npz", "--threads", 2)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("== The given inputs\n") and "x aten::native_layer_norm.out" in result.stdout


def test_makes_up_inputs_of_the_largest_shapes(registered):
    (call,) = Model(None, MODELS / "encoder.pte", 1).calls()
    assert call.inputs[0].tolist() == [[1] * 96]


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("absent.pte", {}, "there is no file"),
        ("../make_models.py", {}, r"cannot load .* as a \.pte file"),
        ("llama.pte", {"position": 128}, "--position is 128, and the file's context has positions 0 to 127"),
        ("llama.pte", {"prefill": 0}, r"--prefill is 0, and the file takes from 1 to \d+ tokens"),
        ("encoder.pte", {"prefill": 8}, "are for a language model"),
        ("encoder.pte", {"inputs": [[1], [2]]}, "the method has 1 inputs, and the file has 2 arrays"),
        ("encoder.pte", {"inputs": [[0.5]]}, "input 0 is torch.int64, and the array 'arr_0' in its place is float64"),
    ],
)
def test_says_what_is_wrong(registered, tmp_path, file, options, message):
    if "inputs" in options:
        np.savez(tmp_path / "inputs.npz", *options["inputs"])
        options = {"inputs": tmp_path / "inputs.npz"}
    with pytest.raises(InputError, match=message):
        Model(None, MODELS / file, 1).calls(**options)
