import os
import shutil

import pytest

from bot.schedulers.detection import installed


@pytest.fixture
def commands(monkeypatch):
    found = {}
    monkeypatch.setattr(shutil, "which", found.get)
    monkeypatch.setattr(os.path, "exists", lambda path: False)
    for name in ("SLURM_CONF", "SGE_ROOT"):
        monkeypatch.delenv(name, raising=False)
    return found


def test_a_client_that_is_not_set_up_gives_way_to_one_that_is(commands, monkeypatch):
    commands.update(squeue="/usr/bin/squeue", qconf="/bin/qconf")
    monkeypatch.setenv("CONDOR_CONFIG", "/etc/condor/condor_config")
    assert installed() == ["htcondor"]
    monkeypatch.setenv("SLURM_CONF", "/opt/slurm.conf")
    assert installed() == ["htcondor", "slurm"]


def test_a_site_s_own_installation_or_a_lone_client_counts(commands):
    commands.update(squeue="/usr/bin/squeue")
    assert installed() == ["slurm"]
    commands.update(qconf="/opt/sge/bin/qconf")
    assert installed() == ["gridengine"]
