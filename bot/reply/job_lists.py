"""Many job ids in few words."""

from collections.abc import Iterable

from bot.model import Job

_MOST_RANGES = 6


def ranges(jobs: Iterable[Job]) -> str:
    """Such as `211.0-3, 211.7`."""
    runs: list[list[Job]] = []
    for job in sorted((job for job in jobs if job.id), key=_order):
        if runs and job.array and job.array == runs[-1][-1].array and _task(job) == _task(runs[-1][-1]) + 1:
            runs[-1].append(job)
        else:
            runs.append([job])
    written = [f"{run[0].id}-{run[-1].task}" if len(run) > 1 else str(run[0].id) for run in runs[:_MOST_RANGES]]
    return ", ".join(written + ["…"] * (len(runs) > _MOST_RANGES))


def _task(job: Job) -> int:
    return int(job.task) if job.task and job.task.isdecimal() else -2


def _order(job: Job) -> tuple[int, str, int]:
    array = job.array or job.id or ""
    return len(array), array, _task(job)
