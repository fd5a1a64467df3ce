import pytest

from tests.live.labs.htcondor import running_pool


@pytest.fixture(scope="session")
def shared_pool():
    with running_pool() as pool:
        yield pool


@pytest.fixture
def pool(shared_pool, monkeypatch):
    """The HTCondor pool, on this process's PATH, emptied afterwards."""
    for name, value in shared_pool.variables.items():
        monkeypatch.setenv(name, value)
    yield shared_pool
    shared_pool.remove_all()
