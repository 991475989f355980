"""Models written in ONNX's text syntax, and sessions that run them with the plug-in and without."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import onnxruntime_ep_lanewise as lanewise

ort.register_execution_provider_library("lanewise", lanewise.get_library_path())
ort.set_default_logger_severity(4)


def parse(text, opset=20, **constants):
    """The model of a graph's text. A type such as float[] has no rank."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1]> graph {text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(as_array(v), name) for name, v in constants.items())
    return model


def as_array(value):
    return np.array(value, np.float32 if isinstance(value, float) else None)


def normal(*shape, dtype=np.float32, seed=0):
    return np.array(np.random.default_rng([seed, *shape]).standard_normal(shape), dtype)


def session_options(claim, threads=1, **provider_options):
    """claim is the plug-in's option, or None for the stock runtime."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 2  # For the warning that conftest.py looks for.
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    if claim:
        devices = [device for device in ort.get_ep_devices() if device.ep_name == lanewise.get_ep_name()]
        options.add_provider_for_devices(devices, {"claim": claim, **provider_options})
    return options


def start(model, options):
    # By default, a session whose provider fails would start again without it.
    return ort.InferenceSession(model.SerializeToString(), options, enable_fallback=False)


def with_plugin(model, claim="all", threads=1):
    return start(model, session_options(claim, threads))


def stock(model):
    """The CPU provider, running each node as it is written."""
    options = session_options(None)
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return start(model, options)


def assigned(session, provider):
    """The operators of each group of nodes that the provider was given."""
    groups = [group for group in session.get_provider_graph_assignment_info() if group.ep_name == provider]
    return [sorted(node.op_type for node in group.get_nodes()) for group in groups]


def claimed(session):
    return assigned(session, lanewise.get_ep_name())


def left(session):
    return sorted(op for group in assigned(session, "CPUExecutionProvider") for op in group)


def executed(model, feeds, claim):
    """How often each operator runs, after the runtime's own fusions. The plug-in's groups count as Lanewise."""
    with tempfile.TemporaryDirectory() as folder:
        options = session_options(claim)
        options.enable_profiling = True
        options.profile_file_prefix = f"{folder}/profile"
        session = start(model, options)
        session.run(None, feeds)
        events = json.loads(Path(session.end_profiling()).read_text())
    nodes = [event["args"] for event in events if event["name"].endswith("_kernel_time")]
    return Counter("Lanewise" if node["provider"] == lanewise.get_ep_name() else node["op_name"] for node in nodes)


def assert_close(actual, expected, tolerance=None):
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind == "f":
            bound = tolerance or (4e-3 if theirs.dtype == np.float16 else 1e-5)
            np.testing.assert_allclose(ours, theirs, rtol=bound, atol=bound)
        else:
            np.testing.assert_array_equal(ours, theirs)


def outcome(session, feeds):
    """The outputs, or None after an error."""
    try:
        return session.run(None, feeds)
    except Exception:
        return None


def check(model, *feed_sets, claim="all"):
    """Runs one session on each set of inputs in turn, against the CPU provider, and returns it."""
    ours, theirs = with_plugin(model, claim), stock(model)
    for feeds in feed_sets:
        assert_close(ours.run(None, feeds), theirs.run(None, feeds))
    return ours
