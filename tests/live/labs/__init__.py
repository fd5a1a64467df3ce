"""Starts the real services with the scripts in this folder."""

import os
import shlex
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

# Installations are kept here between runs. The schedulers' accounts must be able to reach it.
ROOT = Path(os.environ.get("LAB_ROOT", "/tmp/jobdoctor-lab"))
SCRIPTS = Path(__file__).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def lab(name, folder=None, **settings):
    """Runs NAME.sh, and yields the variables that it exports."""
    command = ["bash", str(SCRIPTS / f"{name}.sh")]
    home = ROOT / (folder or name)
    environment = os.environ | {key: str(value) for key, value in settings.items()}
    ROOT.mkdir(mode=0o755, parents=True, exist_ok=True)
    subprocess.run([*command, "down", home], env=environment, capture_output=True)
    try:
        exports = subprocess.run([*command, "up", home], env=environment, stdout=subprocess.PIPE, text=True, check=True)
        pairs = (word.split("=", 1) for word in shlex.split(exports.stdout) if "=" in word)
        yield {key: value.replace("$PATH", os.environ["PATH"]) for key, value in pairs}
    finally:
        subprocess.run([*command, "down", home], env=environment, check=True)


def eventually(probe, seconds=90, pause=0.3):
    """The first true result of `probe`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(pause)
    return result
