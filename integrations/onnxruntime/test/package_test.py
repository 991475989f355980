"""The installed package and its library."""

import importlib.metadata
import re
import subprocess

import onnxruntime as ort
import onnxruntime_ep_lanewise as lanewise
import pytest
from harness import parse, session_options, start


def inspect(*command):
    return subprocess.run([*command, lanewise.get_library_path()], capture_output=True, text=True, check=True).stdout


def test_exports_only_the_entry_points():
    assert inspect("nm", "--dynamic", "--defined-only", "-j").split() == ["CreateEpFactories", "ReleaseEpFactory"]


def test_needs_only_the_system():
    needed = re.findall(r"\(NEEDED\).*\[([a-z_+]+)", inspect("readelf", "--dynamic"))
    assert "libc" in needed and set(needed) <= {"libc", "libm", "libstdc++", "libgcc_s", "ld"}
    assert not re.search("cpuinfo_|pthreadpool_|OrtGetApiBase", inspect("nm", "--dynamic"))


def test_offers_one_device_with_the_version_of_the_package():
    (device,) = (device for device in ort.get_ep_devices() if device.ep_name in lanewise.get_ep_names())
    assert device.ep_metadata["version"] == importlib.metadata.version("onnxruntime-ep-lanewise")


def test_refuses_an_unknown_claim():
    with pytest.raises(Exception, match="the option claim is 'most', but must be 'faster' or 'all'"):
        start(parse("(float[] x) => (float[] y) { y = Tanh(x) }"), session_options("most"))


def test_logs_what_it_claims_and_leaves(capfd):
    options = session_options("faster")
    options.log_severity_level = 1
    text = "p = MatMul(x, x) s = Mul(p, half) a = Add(s, x) y = Softmax(a)"
    start(parse(f"(float[?, ?] x) => (float[] y) {{ {text} }}", half=0.5), options)
    log = capfd.readouterr().err
    assert "Lanewise claims Add, Softmax (up to y)" in log
    assert "Lanewise leaves Mul (up to s): it becomes the factor of a MatMul" in log
