"""Who may see and change which job. Every fetch and every action passes through here."""

from bot.model import Asker, Job, Origin


def may_fetch(asker: Asker) -> bool:
    return asker.staff or asker.local or asker.account is not None


def may_see(asker: Asker, job: Job) -> bool:
    return asker.staff or asker.local or owns(asker, job)


def owns(asker: Asker, job: Job) -> bool:
    same_domain = not asker.domain or not job.domain or asker.domain.lower() == job.domain.lower()
    return asker.account is not None and asker.account == job.owner and same_domain


def may_change(asker: Asker, job: Job) -> bool:
    """Only its owner, not even staff, and only on the scheduler's own word."""
    return job.origin == Origin.FETCHED and owns(asker, job)


def may_release(job: Job) -> bool:
    """False for a person's hold, unless that person is known to be the owner."""
    return all(
        reason.case in ("owner", "submitted") or (reason.case is None and reason.values.get("actor", "") == job.owner)
        for reason in job.reasons
        if reason.cause == "wait.held-by-person"
    )
