"""The option fast_math, which changes results only where the CPU has F16 arithmetic."""

import math

import numpy as np
import onnxruntime as ort
import onnxruntime_ep_lanewise as lanewise
import pytest
from harness import parse, session_options, start

ISA = next(device.ep_metadata["isa"] for device in ort.get_ep_devices() if device.ep_name == lanewise.get_ep_name())
X = np.linspace(-6, 6, 4001).astype(np.float16)

# Sigmoid becomes a group, and Gelu a kernel that can run in place.
FUNCTIONS = {"Sigmoid": lambda x: 1 / (1 + math.exp(-x)), "Gelu": lambda x: x * math.erfc(-x / math.sqrt(2)) / 2}


def run(op, element, x, **provider_options):
    model = parse(f"({element}[?] x) => ({element}[?] y) {{ y = {op}(x) }}")
    return start(model, session_options("all", **provider_options)).run(None, {"x": x})[0]


@pytest.mark.parametrize("op", FUNCTIONS)
def test_computes_f16_in_f16_only_when_asked(op):
    default, off, on = (run(op, "float16", X, **chosen) for chosen in ({}, {"fast_math": "0"}, {"fast_math": "1"}))
    np.testing.assert_allclose(on, [FUNCTIONS[op](x) for x in X.tolist()], rtol=3e-3, atol=1.5e-3)
    assert np.array_equal(off, default)
    assert np.array_equal(on, default) == (ISA != "neonfp16")


def test_leaves_f32_alone():
    x = X.astype(np.float32)
    assert np.array_equal(run("Tanh", "float", x, fast_math="1"), run("Tanh", "float", x))


def test_refuses_another_value():
    with pytest.raises(Exception, match="the option fast_math is 'yes', but must be '0' or '1'"):
        run("Tanh", "float16", X, fast_math="yes")
