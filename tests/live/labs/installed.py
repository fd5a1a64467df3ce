"""The product installed from a wheel, where every account can run it."""

import shutil
import subprocess
import sys
from functools import cache

from tests.live.labs import ROOT
from tests.support import REPOSITORY

# The Python that runs the tests may lie under a private home.
SYSTEM_PYTHON = "/usr/bin/python3"


def pip(environment, *arguments):
    command = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "install", "--quiet", *arguments]
    subprocess.run(command, check=True, umask=0o022, cwd="/")


@cache
def installed():
    """The environment's `bin` folder. Its dependencies are kept between runs."""
    environment, wheels = ROOT / "installed", ROOT / "wheels"
    shutil.rmtree(wheels, ignore_errors=True)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels],
        cwd=REPOSITORY,
        check=True,
        capture_output=True,
    )
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", environment], check=True, umask=0o022)
    pip(environment, "--require-hashes", "--requirement", REPOSITORY / "requirements.lock")
    pip(environment, "--no-deps", "--force-reinstall", *wheels.glob("*.whl"))
    return environment / "bin"
