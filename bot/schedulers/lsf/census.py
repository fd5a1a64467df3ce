"""Everyone's jobs that ended lately, from `bacct`."""

import time

from bot.model import Document, Facts
from bot.schedulers.command_cluster import Visit
from bot.schedulers.lsf.cluster import Lsf
from bot.schedulers.lsf.records import take_records
from bot.schedulers.sheet import Sheet
from bot.settings import ClusterSettings, FetchSettings


def ended_since(settings: ClusterSettings, limits: FetchSettings, since: int) -> Facts:
    visit = Visit(settings, limits.timeout, Lsf.HARMLESS)
    with visit.failing_as("gap.no_history"):
        text = visit.ask("bacct", "-l", "-C", time.strftime("%Y/%m/%d/%H:%M,", time.gmtime(since)), "-u", "all")
        return Facts(jobs=tuple(take_records(Sheet(Document(text)), visit.now)))
    return Facts(gaps=tuple(visit.gaps))
