"""Answers about jobs in a real pool, beside HTCondor's own tools."""

import os
from functools import partial

from bench.timing import compare
from bot import Asker, Assistant, Message, Settings
from bot.settings import FetchSettings
from tests.live.labs.htcondor import running_pool
from tests.live.labs.installed import installed


def main() -> None:
    jobdoctor = str(installed() / "jobdoctor")
    with running_pool() as pool:
        jobs = {
            "waiting": (1, pool.submit("true", "request_memory = 64GB")[0]),
            "held": (5, pool.submit("true", "transfer_input_files = absent.csv")[0]),
            "failed": (4, pool.submit("python3 -c 'import uproot'")[0]),
        }
        as_owner = partial(pool.run, user="user1")
        for status, job in jobs.values():
            pool.wait_for(job, status)
        for state, (_, job) in jobs.items():
            compare(
                f"Cold `jobdoctor why`, {state} job, beside `htcondor job status`",
                partial(as_owner, jobdoctor, "why", job),
                partial(as_owner, "htcondor", "job", "status", job),
            )
        os.environ.update(pool.variables)
        assistant, waiting = Assistant(Settings(fetch=FetchSettings(cache=0))), jobs["waiting"][1]
        compare(
            "Warm, a waiting job fetched afresh and explained, beside `condor_q -better-analyze`",
            partial(assistant.answer, Message(f"{waiting}"), Asker("user1")),
            partial(as_owner, "condor_q", "-better-analyze", waiting),
        )
