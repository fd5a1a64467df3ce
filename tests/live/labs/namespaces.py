"""A lab that runs in namespaces of its own, as `namespaces.sh` sets them up."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path


class NamespacedLab:
    def __init__(self, home, variables):
        self.home, self.variables = home, variables

    def prefix(self, user="root"):
        """Runs a command inside the lab."""
        return (str(self.home / f"bin/in-{self.home.name}"), user)

    def run(self, *command, user="root", cwd="/", check=True):
        done = subprocess.run([*self.prefix(user), *map(str, command)], cwd=cwd, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @contextmanager
    def frozen(self, daemon):
        first = int((self.home / "pid").read_text())
        children = Path(f"/proc/{first}/task/{first}/children").read_text().split()
        [pid] = [int(pid) for pid in children if _name_of(pid) == daemon]
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)


def _name_of(pid):
    try:
        return Path(f"/proc/{pid}/comm").read_text().strip()
    except OSError:
        return None
