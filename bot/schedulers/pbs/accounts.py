"""What PBS says about a job. Mails, listings, logs and scripts all use the attribute names of `qstat -f`."""

from collections.abc import Iterable

from msgspec import Struct

from bot.model import Origin, Reason
from bot.schedulers.pbs.identity import same_server, without_server

FINISHED = ("C", "F", "X", "E")


class Account(Struct, frozen=True):
    id: str | None
    origin: Origin
    attributes: dict[str, str] = {}
    reasons: tuple[Reason, ...] = ()

    @property
    def finished(self) -> bool:
        return self.attributes.get("job_state") in FINISHED


def gathered(accounts: Iterable[Account]) -> list[Account]:
    """One for each job: a deletion, its end mail and its kill line only make sense together."""
    accounts = list(accounts)
    by_number: dict[str, list[list[Account]]] = {}
    for account in accounts:
        if account.id:
            namesakes = by_number.setdefault(without_server(account.id), [])
            group = next((group for group in namesakes if same_server(group[0].id or "", account.id)), None)
            if group:
                group.append(account)
            else:
                namesakes.append([account])
    groups = [group for namesakes in by_number.values() for group in namesakes]
    nameless = [account for account in accounts if not account.id]
    if len(groups) == 1:
        groups[0] += nameless
    elif nameless:
        groups.append(nameless)
    return [_joined(group) for group in groups]


def _joined(group: list[Account]) -> Account:
    # An ending is final, so it is newer than a listing that still shows the job in the queue.
    group = sorted(group, key=lambda account: (account.finished, account.origin))
    return Account(
        max((account.id or "" for account in group), key=len) or None,
        max(account.origin for account in group),
        {name: value for account in group for name, value in account.attributes.items()},
        tuple(reason for account in group for reason in account.reasons),
    )
