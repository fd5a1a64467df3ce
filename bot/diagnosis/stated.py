"""What the scheduler itself gives as the reason."""

from collections.abc import Iterator

from bot.diagnosis.situation import Situation, quoted
from bot.model import Finding, Job, Reason

_BY_PERSON = ("wait.held-by-person", "exit.cancelled")
_STAFF_ACCOUNTS = ("root", "condor")


def stated_reasons(situation: Situation) -> Iterator[Finding]:
    job = situation.job
    for reason in job.reasons:
        evidence = (quoted("evidence.scheduler_says", reason.line),) if reason.line else ()
        yield Finding(
            reason.cause, reason.confidence, evidence, reason.case or _whose_doing(job, reason), reason.values
        )


def _whose_doing(job: Job, reason: Reason) -> str | None:
    actor = reason.values.get("actor")
    if reason.cause not in _BY_PERSON or not actor:
        return None
    if actor == job.owner:
        return "owner"
    return "staff" if job.owner or actor in _STAFF_ACCOUNTS else None
