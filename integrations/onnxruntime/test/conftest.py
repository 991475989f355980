"""A group that is handed back to the CPU provider matches it trivially, so a test must say where it expects that."""

import os
import re

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(autouse=True)
def handed_back(capfd):
    """Call it for the reasons that the plug-in has logged since the last call. None may be left when a test ends."""

    def reasons():
        return re.findall(r"Lanewise hands .* on one thread: ([^\n\x1b]*)", capfd.readouterr().err)

    yield reasons
    assert reasons() == []
