"""Sessions with the plug-in and without, their times and their profiles."""

import json
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnxruntime as ort

from . import get_ep_name
from ._feeds import Feeds
from ._race import Rounds, take_turns


def session_options(threads: int, with_plugin: bool) -> Any:
    """The plug-in's library must have been registered."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Without this, stock's causal softmax is several times slower, and so too easy to beat.
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    # The idle session's threads would otherwise go on spinning during the other's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if with_plugin:
        options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == get_ep_name()], {})
    return options


def load(model: Path, options: Any) -> Any:
    # By default, a session whose provider fails would start again without it.
    return ort.InferenceSession(model, options, enable_fallback=False)


def race(start: Callable[[bool], Any], feeds: Feeds, number: int, seconds: float) -> Rounds:
    """Times the sessions start(False) and start(True) in turn.

    Where a session's weights land in memory changes its speed by several percent, which no number of rounds averages
    out. So each race has new sessions, and its number says which of them is loaded first.
    """
    sessions = {side: start(side) for side in (number % 2 == 1, number % 2 == 0)}
    for session in 2 * list(sessions.values()):  # The runtime plans its memory in one run, and uses that in the next.
        session.run(None, feeds)
    return take_turns(lambda side: sessions[side].run(None, feeds), seconds)


def time_shares(model: Path, options: Any, feeds: Feeds) -> dict[str, float]:
    """Each operator's share of the time, the largest first, by each node's median over three runs."""
    with tempfile.TemporaryDirectory() as folder:
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(folder, "profile"))
        session = load(model, options)
        for _ in range(3):
            session.run(None, feeds)
        events = json.loads(Path(session.end_profiling()).read_text(errors="replace"), strict=False)

    durations: dict[tuple[str, str], list[int]] = {}
    for event in events:
        if not event["name"].endswith("_kernel_time"):
            continue
        op = "Lanewise" if event["args"]["provider"] == get_ep_name() else event["args"]["op_name"]
        if op not in ("If", "Loop", "Scan"):  # Their time is that of the nodes inside.
            durations.setdefault((op, event["name"]), []).append(event["dur"])
    totals: Counter[str] = Counter()
    for (op, _), runs in durations.items():
        totals[op] += statistics.median_low(runs) * len(runs)
    return {op: total / max(totals.total(), 1) for op, total in totals.most_common()}
