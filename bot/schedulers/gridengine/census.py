"""Everyone's jobs that ended lately, from the accounting file."""

import time

from bot.model import Facts
from bot.schedulers.gridengine.capacity import Capacity
from bot.schedulers.gridengine.jobs import job_from
from bot.schedulers.gridengine.session import Session
from bot.settings import ClusterSettings, FetchSettings


def ended_since(settings: ClusterSettings, limits: FetchSettings, since: int) -> Facts:
    session, begin = Session(settings, limits.timeout), time.strftime("%Y%m%d%H%M.%S", time.gmtime(since))
    # Only Son of Grid Engine can select by the end of a job. The others select by its start.
    records = session.accounting(("-E", "-b", begin, "-j"), ("-d", "1", "-j"))
    return Facts(jobs=tuple(job_from(record, Capacity()) for record in records), gaps=session.gaps)
