import shutil
import tempfile
from pathlib import Path

import pytest

from bot import Assistant, Settings
from tests.live.labs import ROOT
from tests.live.labs.installed import SYSTEM_PYTHON
from tests.mail.post import mail_server
from tests.support import REPOSITORY


@pytest.fixture
def sink():
    with mail_server() as server:
        yield server


@pytest.fixture
def drop_in():
    """A folder with `jobdoctor-sendmail` and its `spool`, which the schedulers' accounts can reach."""
    ROOT.mkdir(mode=0o755, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT) as name:
        folder = Path(name)
        shutil.copytree(REPOSITORY / "handlers", folder / "handlers", ignore=shutil.ignore_patterns("__pycache__"))
        (folder / "config.toml").write_text('[mail]\nspool = "spool"\nsendmail = "absent"\nmailx = "absent"\n')
        (folder / "jobdoctor-sendmail").write_text(
            f'#!/bin/sh\ncd {folder} && exec {SYSTEM_PYTHON} -S -m handlers.mail.sendmail --config config.toml "$@"\n'
        )
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)
        (folder / "spool").mkdir()
        (folder / "spool").chmod(0o2777)
        yield folder


@pytest.fixture(scope="session")
def fitted(own_surroundings):
    settings = Settings(clusters=())
    Assistant(settings).interpreter.classifier()
    return settings.data_dir / "understanding"


@pytest.fixture(autouse=True)
def quick_start(fitted, tmp_path):
    """A service in `tmp_path` need not fit its own classifier."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "understanding").symlink_to(fitted)
