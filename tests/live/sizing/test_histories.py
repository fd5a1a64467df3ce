"""Sizing from what real schedulers recorded of real runs."""

import re

import pytest

from bot import Asker, Assistant, Settings
from bot.reply.plain import as_json
from bot.settings import ClusterSettings, FetchSettings
from tests.live.labs import eventually
from tests.live.labs.gridengine import running_cell
from tests.live.labs.slurm import running_cluster
from tests.sizing.histories import QUESTION, answered, edits, megabytes

ENDED = 4


def using(size):
    return f"python3 -c \"import time; data = b'x' * {size} * 2**20; time.sleep(12)\""


def asking(cluster):
    assistant = Assistant(Settings(clusters=(cluster,), fetch=FetchSettings(timeout=30, cache=0)))
    return lambda asker, text=QUESTION: answered(text, assistant, asker)


def check_sizes(ask, job, low, high):
    """`job` is one of two runs of user1's latest program."""
    own = ask(Asker("user1"))
    assert own.fetched
    assert low <= megabytes(as_json(own)) <= high
    about_job = f"How much memory should I ask for jobs like job {job}?"
    assert megabytes(as_json(ask(Asker("admin", staff=True), about_job))) == megabytes(as_json(own))
    assert "2 of 2" in as_json(ask(Asker("user1"), about_job))["text"]
    for other in (Asker("user2"), Asker()):
        assert "would have covered" not in as_json(ask(other, about_job))["text"]
    assert not ask(Asker()).fetched
    return as_json(own)


def test_htcondor_and_its_ladder(pool):
    job, _ = pool.submit(using("$((150 + 150 * $1))"), "request_memory = 600MB\narguments = $(Process)", count=2)
    for task in (job, job.replace(".0", ".1")):
        pool.wait_for(task, ENDED)
    answer = check_sizes(asking(ClusterSettings("htcondor")), job, 360, 480)
    assert edits(answer)[1].startswith("retry_request_memory")
    larger, _ = pool.submit(using(600), "\n".join(edits(answer)))
    pool.wait_for(larger, ENDED)
    assert pool.attribute(larger, "ExitCode") == "0"
    assert int(pool.attribute(larger, "RequestMemory")) == 2 * megabytes(answer)
    listing = pool.run("condor_history", job.removesuffix(".0"), "-af:jh", "MemoryUsage", "RemoteWallClockTime")
    assert "2 of 2" in as_json(answered(f"{QUESTION}\n{listing}"))["text"]


def test_slurm(monkeypatch):
    with running_cluster() as slurm:
        for name, value in slurm.variables.items():
            monkeypatch.setenv(name, value)
        # Accounting outlives the lab, so each test run needs a name of its own.
        name = "".join(chr(97 + int(digit)) for digit in slurm.submit("true")[0])
        jobs = [slurm.submit(using(size), "--mem=600M", f"--job-name=size-{name}")[0] for size in (150, 300)]
        for job in jobs:
            slurm.wait_for_accounting(job, "COMPLETED")
            eventually(lambda job=job: re.search(r"\d", slurm.run("sacct", "-nP", "-j", job, "-o", "MaxRSS")))
        answer = check_sizes(asking(ClusterSettings("slurm")), jobs[0], 360, 480)
        again, _ = slurm.submit(using(300), *(line.removeprefix("#SBATCH ") for line in edits(answer)))
        slurm.wait_for_accounting(again, "COMPLETED")


@pytest.fixture
def cell():
    with running_cell() as cell:
        yield cell


def test_gridengine(cell):
    jobs = [cell.submit(using(size), "-l h_vmem=800M")[0] for size in (150, 300)]
    for job in jobs:
        cell.wait_for_end(job)
    answer = check_sizes(asking(ClusterSettings("gridengine", prefix=cell.prefix())), jobs[0], 360, 520)
    again, _ = cell.submit(using(300), " ".join(line.removeprefix("#$ ") for line in edits(answer)))
    cell.wait_for_end(again)
    assert re.search(r"exit_status +0", cell.run("qacct", "-j", again))
