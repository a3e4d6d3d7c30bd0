import os

import pytest

from lhcreach.cache import Cache
from lhcreach.simulation.programs import Workshop
from lhcreach.simulation.toolchain import ready_toolchain


def pytest_configure():
    """Parallel test processes inherit this, and so do not fight over the cores."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """An empty cache for the whole session, unless LHCREACH_TEST_CACHE names one to reuse."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "LHCREACH_CACHE", os.environ.get("LHCREACH_TEST_CACHE") or str(tmp_path_factory.mktemp("a cache"))
        )
        yield Cache.default()


@pytest.fixture(scope="session")
def workshop(cache):
    return Workshop(ready_toolchain(), cache)
