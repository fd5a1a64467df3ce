"""What the schedulers' `history` modules share."""

import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import cast

from msgspec.structs import replace

from bot.model import Job, Origin
from bot.schedulers.contract import HistoryModule
from bot.settings import ClusterSettings, FetchSettings
from knowledge.schema import Scheduler

MAX_PAST_RUNS = 1000
_ENOUGH = 200
_DAYS = (1, 7)


def history_of(scheduler: Scheduler) -> HistoryModule | None:
    name = f"bot.schedulers.{scheduler}.history"
    return cast(HistoryModule, import_module(name)) if find_spec(name) else None


def latest_runs(
    ended_within: Callable[[int], list[Job] | None], settings: ClusterSettings, limits: FetchSettings
) -> tuple[Job, ...] | None:
    """Accounting commands take no count, so look back a day, a week and then all the way, until there are enough.

    `ended_within` takes days. It gives None on failure, and the last result then stands.
    """
    jobs = None
    for days in (*(days for days in _DAYS if days < limits.history_days), limits.history_days):
        if (found := ended_within(days)) is None:
            break
        jobs = [job for job in found if job.state in ("ended", "removed")]
        if len(jobs) >= _ENOUGH:
            break
    if jobs is None:
        return None
    now, latest = int(time.time()), sorted(jobs, key=lambda job: job.changed_at or 0)
    return tuple(
        replace(
            job,
            scheduler=settings.scheduler,
            origin=Origin.FETCHED,
            cluster=settings.name or settings.pool,
            domain=settings.domain,
            observed_at=now,
        )
        for job in latest[-min(MAX_PAST_RUNS, limits.max_jobs) :]
    )
