"""The real Grid Engine cell, as a test sees it."""

import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.live.labs import ROOT, eventually, lab
from tests.live.labs.namespaces import NamespacedLab

HOME = ROOT / "gridengine"


class Cell(NamespacedLab):
    def submit(self, script, options="", *, user="user1"):
        """Returns the job's number and its folder. A mail is sent when it ends."""
        folder = Path(tempfile.mkdtemp(dir=HOME / "home"))
        (folder / "job.sh").write_text(f"#!/bin/bash\n#$ -cwd -m ea {options}\n{script}\n")
        shutil.chown(folder, user, user)
        folder.chmod(0o755)
        return self.run("qsub", "-terse", "job.sh", user=user, cwd=folder).strip().partition(".")[0], folder

    def states(self, job):
        rows = [line.split() for line in self.run("qstat", "-u", "*").splitlines()]
        return [row[4] for row in rows if row[0] == job]

    def wait_for(self, job, state):
        eventually(lambda: state in self.states(job))

    def wait_for_end(self, job, tasks=1):
        eventually(lambda: not self.states(job))
        eventually(lambda: self.run("qacct", "-j", job, check=False).count("jobnumber") >= tasks)

    def mail_about(self, job, event=""):
        subject = re.compile(rf"^Subject: Job(-array task)? {re.escape(job)} \(.*\) {event}", re.MULTILINE)
        return eventually(lambda: [path for path in (HOME / "mail").glob("*.eml") if subject.search(path.read_text())])[
            0
        ]

    def remove_all(self):
        self.run("qdel", "-u", "*", check=False)
        eventually(lambda: not self.run("qstat", "-u", "*"))

    @contextmanager
    def mailer(self, program):
        """Has `program -s SUBJECT RECIPIENT` send the mails, with the body on its input.

        It runs with a bare environment and without the machine's network, but sees the machine's files.
        """
        before = re.search(r"^mailer +(.*)", self.run("qconf", "-sconf"), re.MULTILINE)[1]
        self._set_mailer(program)
        try:
            yield
        finally:
            self._set_mailer(before)

    def _set_mailer(self, program):
        [log] = (HOME / "spool/execd").glob("*/messages")
        read_so_far = len(log.read_text())
        text = re.sub(r"^mailer .*", f"mailer {program}", self.run("qconf", "-sconf"), flags=re.MULTILINE)
        (HOME / "global").write_text(re.sub(r"^loglevel .*", "loglevel log_info", text, flags=re.MULTILINE))
        self.run("qconf", "-Mconf", HOME / "global")
        eventually(lambda: f'using "{program}" for mailer' in log.read_text()[read_so_far:])


@contextmanager
def running_cell():
    """A cell with an empty queue, accounting file and mailbox."""
    for leftover in ("mail", "home", "cell", "spool"):
        shutil.rmtree(HOME / leftover, ignore_errors=True)
    with lab("gridengine") as variables:
        (HOME / "home").mkdir(mode=0o755)
        yield Cell(HOME, variables)
