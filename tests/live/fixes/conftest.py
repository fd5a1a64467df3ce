import os

import pytest

from tests.live.fixes.sites import CondorSite, GridEngineSite, SlurmSite
from tests.live.labs.gridengine import running_cell
from tests.live.labs.slurm import running_cluster


@pytest.fixture(scope="package")
def all_sites(shared_pool):
    with running_cluster() as slurm, running_cell() as cell:
        yield {"htcondor": CondorSite(shared_pool), "slurm": SlurmSite(slurm), "gridengine": GridEngineSite(cell)}


@pytest.fixture
def sites(all_sites, pool, monkeypatch):
    """All three schedulers, on this process's PATH, emptied afterwards."""
    others = [all_sites[name].lab for name in ("slurm", "gridengine")]
    monkeypatch.setenv("PATH", os.pathsep.join([*(str(lab.home / "bin") for lab in others), os.environ["PATH"]]))
    yield all_sites
    for lab in others:
        lab.remove_all()
