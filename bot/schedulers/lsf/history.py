"""One owner's past runs, from `bacct`."""

import time

from bot.model import Document, Facts, Job
from bot.schedulers.command_cluster import Visit
from bot.schedulers.contract import Lookup
from bot.schedulers.lsf.cluster import Lsf
from bot.schedulers.lsf.records import take_records
from bot.schedulers.past import latest_runs
from bot.schedulers.sheet import Sheet
from bot.settings import ClusterSettings, FetchSettings


def past_runs(settings: ClusterSettings, limits: FetchSettings, lookup: Lookup) -> Facts:
    if lookup.cluster not in (None, settings.name):
        return Facts()
    visit = Visit(settings, limits.timeout, Lsf.HARMLESS)

    def ended_within(days: int) -> list[Job] | None:
        period = time.strftime("%Y/%m/%d/%H:%M,", time.gmtime(visit.now - days * 86400))
        with visit.failing_as("gap.no_history"):
            text = visit.ask("bacct", "-l", "-C", period, "-u", str(lookup.owner))
            return take_records(Sheet(Document(text)), visit.now)
        return None

    return Facts("lsf", latest_runs(ended_within, settings, limits) or (), gaps=tuple(visit.gaps))
