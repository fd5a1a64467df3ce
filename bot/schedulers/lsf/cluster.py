"""Asks LSF through `bjobs` and, for jobs that it has forgotten, `bhist` and `bacct`."""

import re
import time

from bot.model import Document, Job
from bot.schedulers.command_cluster import CommandCluster, Visit
from bot.schedulers.lsf.identity import ID
from bot.schedulers.lsf.records import take_records
from bot.schedulers.sheet import Sheet
from bot.settings import ClusterSettings, FetchSettings

_EVENT_FILES = "10"


class Lsf(CommandCluster):
    # To LSF's commands, the id 0 means every job.
    ID = re.compile(rf"(?!0){ID}")
    HARMLESS = re.compile(r"Job <[^>]+> is not found|No (?:\w+ ){0,2}jobs? found")

    def jobs_called(self, visit: Visit, job_id: str) -> list[Job]:
        jobs = _jobs(visit, "bjobs", "-a", "-l", job_id)
        if not jobs:
            with visit.failing_as("gap.no_history"):
                jobs = _jobs(visit, "bhist", "-l", "-n", _EVENT_FILES, job_id)
        return [job for job in jobs if job.is_meant_by(job_id)]

    def jobs_since(self, visit: Visit, since: int, owner: str | None) -> list[Job]:
        queued = _jobs(visit, "bjobs", "-p", "-l", "-u", owner or "all")
        failed: list[Job] = []
        with visit.failing_as("gap.no_history"):
            failed = accounted(visit, since, owner, "-e")
        return list({job.id: job for job in failed + queued}.values())


def accounted(visit: Visit, since: int, owner: str | None, *options: str) -> list[Job]:
    """The jobs that have ended since then."""
    period = time.strftime("%Y/%m/%d/%H:%M,", time.gmtime(since))
    return _jobs(visit, "bacct", "-l", *options, "-C", period, "-u", owner or "all")


def _jobs(visit: Visit, *command: str) -> list[Job]:
    return take_records(Sheet(Document(visit.ask(*command))), visit.now)


def connect(settings: ClusterSettings, limits: FetchSettings) -> Lsf:
    return Lsf(settings, limits)
