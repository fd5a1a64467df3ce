import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def own_surroundings(pytestconfig):
    """Keeps the machine's settings, locale and data out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("JOBDOCTOR_", "LC_", "CONDOR_"))]:
            patch.delenv(name)
        patch.setenv("LANG", "C.UTF-8")
        # The fitted classifier is keyed by its training texts, so it can be kept between runs.
        patch.setenv("XDG_DATA_HOME", str(pytestconfig.cache.mkdir("data")))
        patch.setenv("JOBDOCTOR_CONFIG", os.devnull)
        yield


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("CI"):
        print(f"\n{len(skipped)} skipped tests fail CI")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
