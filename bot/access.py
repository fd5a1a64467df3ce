"""Who may see which job. Every fetch passes through here."""

from bot.model import Asker, Job


def may_fetch(asker: Asker) -> bool:
    return asker.staff or asker.local or asker.account is not None


def may_see(asker: Asker, job: Job) -> bool:
    return asker.staff or asker.local or owns(asker, job)


def owns(asker: Asker, job: Job) -> bool:
    same_domain = not asker.domain or not job.domain or asker.domain.lower() == job.domain.lower()
    return asker.account is not None and asker.account == job.owner and same_domain
