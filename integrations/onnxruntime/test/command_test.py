"""python -m onnxruntime_ep_lanewise"""

import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from harness import normal, parse
from onnxruntime_ep_lanewise._feeds import complete_feeds
from onnxruntime_ep_lanewise._race import InputError, difference, read_arrays, summary


@pytest.fixture
def command(tmp_path):
    text = """(float[batch, tokens, 8] x, int64[1] count) => (float[] y, float[] z) {
        t = Transpose<perm = [0, 2, 1]>(x) s = MatMul(x, t) p = Softmax(s) y = MatMul(p, x) z = ReduceSum(y, axes) }"""
    model = parse(text, axes=[1])
    model.graph.output[1].name = model.graph.node[-1].output[0] = "z\x1b[2J"
    onnx.save(model, tmp_path / "model.onnx")
    np.savez(tmp_path / "count.npz", count=[3])

    def run(*arguments):
        words = [sys.executable, "-m", "onnxruntime_ep_lanewise", *arguments]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_reports_a_race(command):
    result = command("model.onnx", "--dim", "batch=2", "--dim", "tokens=70", "--inputs", "count.npz", "--seconds", "0")
    assert result.returncode == 0, result.stderr
    assert "Race 4 of 4" in result.stderr
    assert re.match(r"Speedup: [\d.]+ \([\d.]+ to [\d.]+\), as the median and the range of 4 races", result.stdout)
    assert float(re.search(r"  y: (\S+), in values up to", result.stdout)[1]) < 1e-5
    assert "  z\\x1b[2J: " in result.stdout and "\x1b" not in result.stdout
    assert "1 x Attention\n" in result.stdout
    assert "1 x ReduceSum: it is no faster by itself\n" in result.stdout
    assert re.search(r"% Lanewise\n", result.stdout)


def test_says_which_inputs_it_lacks(command):
    result = command("model.onnx", "--dim", "batch=2")
    assert (result.returncode, result.stdout) == (1, "")
    assert "'x': give --dim tokens=SIZE" in result.stderr
    assert re.search("'count': the meaning of its values is unknown; .* --inputs FILE.npz", result.stderr)


def test_refuses_what_is_no_model(command):
    result = command("count.npz")
    assert result.returncode == 1 and "count.npz" in result.stderr and "Traceback" not in result.stderr


def declare(name, kind, *shape):
    return SimpleNamespace(name=name, type=f"tensor({kind})", shape=list(shape))


def test_makes_up_the_inputs_of_a_decoder():
    declared = [declare(name, "int64", "batch", "new") for name in ("input_ids", "position_ids")]
    declared += [declare("attention_mask", "int64", "batch", "past + new"), declare("key", "float", "batch", "past")]
    feeds = complete_feeds(declared, {"key": normal(2, 5)}, {"new": 3})
    assert feeds["input_ids"].shape == (2, 3)
    assert feeds["position_ids"].tolist() == [[0, 1, 2]] * 2
    assert feeds["attention_mask"].tolist() == [[1] * 8] * 2


@pytest.mark.parametrize(
    ("declared", "sizes", "message"),
    [
        (declare("x", "float", None), {}, "'x': one of its dimensions has no name"),
        (declare("x", "string", 1), {}, "'x': its type is tensor"),
        (declare("x", "float", "n"), {"m": 1}, r"no dimension 'm'; its free ones are \['n'\]"),
    ],
)
def test_refuses_inputs(declared, sizes, message):
    with pytest.raises(InputError, match=message):
        complete_feeds([declared], {}, sizes)


def test_refuses_a_file_of_objects(tmp_path):
    np.savez(tmp_path / "objects.npz", x=np.array([{}]))
    with pytest.raises(InputError, match="cannot read the inputs"):
        read_arrays(tmp_path / "objects.npz")


def test_summary_of_races():
    assert summary([[(2, 1), (9, 1), (1, 1)], [(3, 2)], [(4, 1)]]) == "2.00 (1.50 to 4.00)"


def test_a_new_nan_is_a_difference():
    stock = np.array([np.nan, np.inf, 2])
    assert (
        difference(np.array([np.nan, np.inf, 2.5]), stock)
        == "5.0e-01, in values up to 2; 2 of stock's 3 are not finite"
    )
    assert difference(np.array([np.nan, np.inf, np.nan]), stock).startswith("nan")
