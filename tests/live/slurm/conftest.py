import pytest

from tests.live.labs.slurm import running_cluster


@pytest.fixture(scope="module")
def shared_slurm():
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture
def slurm(shared_slurm, monkeypatch):
    """The Slurm cluster, on this process's PATH, emptied afterwards."""
    for name, value in shared_slurm.variables.items():
        monkeypatch.setenv(name, value)
    yield shared_slurm
    shared_slurm.remove_all()
