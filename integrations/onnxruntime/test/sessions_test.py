"""Sessions that compile or save their model, and threads with small stacks."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx
import onnxruntime as ort
import pytest
from harness import assert_close, claimed, normal, parse, session_options, start, stock, with_plugin

TEXT = "p = MatMul(x, w) t = Tanh(p) a = Add(t, x) m = MatMul(a, w) y = Softmax(m)"
MODEL = parse(f"(float[?, 8] x) => (float[?, 8] y) {{ {TEXT} }}", w=normal(8, 8))
FEEDS = {"x": normal(3, 8)}


def assert_right(session):
    assert_close(session.run(None, FEEDS), stock(MODEL).run(None, FEEDS))


def assert_loads_either_way(path):
    for claim in ("faster", None):
        assert_right(ort.InferenceSession(path, session_options(claim), enable_fallback=False))


def test_model_compiler(tmp_path):
    ort.ModelCompiler(session_options("faster"), MODEL.SerializeToString()).compile_to_file(str(tmp_path / "out.onnx"))
    assert_loads_either_way(tmp_path / "out.onnx")
    assert claimed(with_plugin(onnx.load(tmp_path / "out.onnx"), "faster"))


@pytest.mark.parametrize("key", ["ep.context_enable", "session.disable_model_compile"])
def test_entries_about_compiling(key, tmp_path):
    options = session_options("faster")
    options.add_session_config_entry(key, "1")
    options.add_session_config_entry("ep.context_file_path", str(tmp_path / "out.onnx"))
    assert_right(start(MODEL, options))


@pytest.mark.parametrize(
    "name, entries",
    [
        ("saved.ort", {}),
        ("saved.ort", {"session.save_model_format": "ORT"}),
        ("saved.onnx", {"session.save_model_format": "ONNX"}),
        ("saved.onnx", {"session.optimized_model_external_initializers_file_name": "saved.bin"}),
    ],
)
def test_saving(name, entries, tmp_path):
    options = session_options("faster")
    options.optimized_model_filepath = str(tmp_path / name)
    for key, value in entries.items():
        options.add_session_config_entry(key, value)
    assert_right(start(MODEL, options))
    assert_loads_either_way(tmp_path / name)


def test_saving_that_the_provider_cannot_see_fails_and_keeps_the_old_file(tmp_path):
    path, options = tmp_path / "saved.onnx", session_options("faster")
    path.write_text("old")
    options.optimized_model_filepath = str(path)
    with pytest.raises(Exception, match="contains compiled nodes"):
        start(MODEL, options)
    assert path.read_text() == "old"


def test_the_stack_that_the_manual_states(handed_back):
    model = parse("(float[] x, float[] w) => (float[] y) { a = Add(x, x) s = Softmax(a) y = LayerNormalization(s, w) }")
    feed_sets = [{"x": normal(4, 3000), "w": normal(3000)}, {"x": normal(4, 4), "w": normal(4, 1)}]
    previous = threading.stack_size(128 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            session = pool.submit(with_plugin, model).result()
            results = [pool.submit(session.run, None, feeds).result() for feeds in feed_sets]
    finally:
        threading.stack_size(previous)
    for feeds, result in zip(feed_sets, results, strict=True):
        assert_close(result, stock(model).run(None, feeds))
    assert len(handed_back()) == 1


def test_subnormals_are_kept_whatever_the_session_says():
    """The runtime applies the setting once in a process, so this needs a process of its own."""
    script = """
import numpy as np
from harness import parse, session_options, start
options, x = session_options("all"), np.uint32([3]).view(np.float32)
options.add_session_config_entry("session.set_denormal_as_zero", "1")
session = start(parse("(float[] x) => (float[] y) { y = Add(x, x) }"), options)
assert session.run(None, {"x": x})[0].view(np.uint32) == 6
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True)
