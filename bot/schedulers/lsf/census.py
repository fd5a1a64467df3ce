"""Everyone's jobs that ended lately, from `bacct`."""

from bot.model import Facts
from bot.schedulers.command_cluster import Visit
from bot.schedulers.lsf.cluster import Lsf, accounted
from bot.settings import ClusterSettings, FetchSettings


def ended_since(settings: ClusterSettings, limits: FetchSettings, since: int) -> Facts:
    visit = Visit(settings, limits.timeout, Lsf.HARMLESS)
    with visit.failing_as("gap.no_history"):
        return Facts(jobs=tuple(accounted(visit, since, None)))
    return Facts(gaps=tuple(visit.gaps))
