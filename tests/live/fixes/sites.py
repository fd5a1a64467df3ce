"""The three schedulers behind one face. States come from their own commands, never from the bot."""

import re
import shutil
import tempfile
from pathlib import Path

from bot import Assistant, Settings
from bot.settings import ClusterSettings, FetchSettings
from bot.settings.fixes import FixSettings
from tests.live.labs import eventually

OWNER = "user1"
PATIENT = FetchSettings(timeout=30, cache=0)


def needing(megabytes, seconds=8):
    return f"/usr/bin/python3 -c \"import time; data = b'x' * ({megabytes} << 20); time.sleep({seconds})\""


class Site:
    file, as_owner = "job.sh", FixSettings().as_owner

    def __init__(self, lab):
        self.lab = lab

    def settings(self, **fixes):
        fixes = FixSettings(as_owner=self.as_owner, **fixes)
        return Settings(clusters=(ClusterSettings(self.name),), fetch=PATIENT, fixes=fixes)

    def assistant(self, **fixes):
        return Assistant(self.settings(**fixes))

    def folder(self, script, options=""):
        folder = Path(tempfile.mkdtemp(dir=self.lab.home / self.homes))
        for name, text in self.files(script, options.replace("FOLDER", str(folder))).items():
            (folder / name).write_text(text, newline="")
        for path in (folder, *folder.iterdir()):
            shutil.chown(path, OWNER, OWNER)
            path.chmod(0o755)
        return folder

    def shell(self, line, folder="/"):
        """As the owner. Returns both streams."""
        return self.lab.run("bash", "-c", f"({line}) 2>&1", user=OWNER, cwd=folder, check=False)

    def submit(self, folder, surroundings="true"):
        """The job's id, or None and the refusal."""
        said = self.shell(f"{surroundings}; {self.submit_command} {self.file}", folder)
        found = re.search(r"^\d+(\.0)?", said, re.MULTILINE)
        return found and found[0], said

    def start(self, script, options="", until=None):
        job, said = self.submit(self.folder(script, options))
        assert job, said
        if until:
            self.wait_for(job, until)
        return job

    def wait_for(self, job, state):
        eventually(lambda: self.states().get(job) == state, 180, 1)


class CondorSite(Site):
    name, file, homes = "htcondor", "job.sub", f"home/{OWNER}"
    submit_command, remove_command = "condor_submit -terse", "condor_rm"

    def files(self, script, options):
        submit = (
            "executable = run.sh\noutput = job.out\nerror = job.err\nlog = job.log\nshould_transfer_files = YES\n"
            f"request_memory = 256MB\nrequest_disk = 20MB\n{options}\nqueue\n"
        )
        return {"job.sub": submit, "run.sh": script if script.startswith("#!") else f"#!/bin/bash\n{script}\n"}

    def states(self):
        columns = ("-af:j", "JobStatus", "ExitCode")
        rows = self.lab.run("condor_q", "-allusers", *columns) + self.lab.run("condor_history", *columns)
        names = {"1": "waiting", "5": "held", "3": "failed", "4": "failed"}
        return {
            job: "done" if (status, code) == ("4", "0") else names.get(status, "running")
            for job, status, code in map(str.split, rows.splitlines())
        }


class SlurmSite(Site):
    name, homes, submit_command, remove_command = "slurm", "work", "sbatch --parsable", "scancel"

    @property
    def as_owner(self):
        return (str(self.lab.home / "bin/in-slurm"), "{owner}")

    def files(self, script, options):
        return {"job.sh": f"#!/bin/bash\n#SBATCH --job-name=test {options}\n{script}\n"}

    def states(self):
        rows = (row.split(maxsplit=2) for row in self.lab.run("squeue", "-h", "-tall", "-o%i %T %r").splitlines())
        names = {"COMPLETED": "done", "PENDING": "waiting", "RUNNING": "running", "COMPLETING": "running"}
        return {job: "held" if "JobHeld" in reason else names.get(state, "failed") for job, state, reason in rows}


class GridEngineSite(Site):
    name, homes, submit_command, remove_command = "gridengine", "home", "qsub -terse", "qdel"

    @property
    def as_owner(self):
        return self.lab.prefix("{owner}")

    def files(self, script, options):
        return {"job.sh": f"#!/bin/bash\n#$ -cwd {options}\n{script}\n"}

    def states(self):
        queued = [row.split() for row in self.lab.run("qstat", "-u", "*").splitlines()[2:]]
        booked = self.lab.run("qacct", "-j", check=False)
        endings = re.findall(r"jobnumber +(\d+).*?failed +(\d+).*?exit_status +(\d+)", booked, re.DOTALL)
        names = {"qw": "waiting", "hqw": "held", "Eqw": "held"}
        # A start that failed is booked too, although the job stays in the queue.
        over = {
            job: "done" if failed == status == "0" else "failed" for job, failed, status in endings if failed != "26"
        }
        return over | {row[0]: names.get(row[4], "running") for row in queued}
