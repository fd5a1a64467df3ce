"""Both ways of installing work away from the checkout."""

import json
import subprocess
import sys

from tests.live.labs.installed import installed, pip
from tests.support import REPOSITORY

MAIL = (REPOSITORY / "examples/held-for-memory.eml").read_text()


def first_title(jobdoctor):
    command = [jobdoctor, "explain", "-", "--offline", "--json", "--lang", "de"]
    done = subprocess.run(command, input=MAIL, cwd="/", capture_output=True, encoding="utf-8", check=True)
    return json.loads(done.stdout)["findings"][0]["title"]


def test_the_wheel_carries_its_knowledge():
    assert "Arbeitsspeicher" in first_title(installed() / "jobdoctor")


def test_an_install_from_git_resolves_its_own_dependencies(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    pip(tmp_path, "--no-compile", f"git+file://{REPOSITORY}")
    assert "Arbeitsspeicher" in first_title(tmp_path / "bin/jobdoctor")
