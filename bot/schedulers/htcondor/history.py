"""One owner's past runs, from a schedd's history."""

from bot.model import Facts, Machine, Resources
from bot.schedulers.contract import Lookup
from bot.schedulers.htcondor.cluster import Pool
from bot.schedulers.htcondor.identity import split_id
from bot.schedulers.htcondor.schedd import ScheddVisit
from bot.schedulers.past import MAX_PAST_RUNS
from bot.settings import ClusterSettings, FetchSettings

# A workflow's manager, in the scheduler universe, is not one of its owner's programs.
_RAN = "NumJobStarts > 0 && JobUniverse != 7"


class HistoryVisit(ScheddVisit):
    def facts(self) -> Facts:
        most, since = min(MAX_PAST_RUNS, self._limits.max_jobs), self._days_ago(self._limits.history_days)
        # A job that passed a limit is held, and so is still in the queue.
        ads = self._queue(f"JobStatus == 5 && {_RAN}", most)
        ended = self._history(_RAN, most, since)
        if len(ended) == most:
            for cluster, _ in filter(None, map(split_id, self._lookup.job_ids)):
                ended += self._history(f"ClusterId == {cluster} && {_RAN}", most, since)
        jobs = tuple({job.id: job for job in map(self._job, ads + ended)}.values())
        sizes = self._optional("machine_sizes", "machines") if jobs else None
        machines = tuple(Machine("", Resources(memory=memory * 2**20, cpus=cpus)) for memory, cpus in sizes or ())
        return Facts("htcondor", jobs, machines=machines, gaps=tuple(self._gaps))


def past_runs(settings: ClusterSettings, limits: FetchSettings, lookup: Lookup) -> Facts:
    return Pool(settings, limits, HistoryVisit).fetch(lookup)
