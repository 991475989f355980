import executorch_lanewise
import pytest


@pytest.fixture(scope="session")
def registered():
    return executorch_lanewise.register()
