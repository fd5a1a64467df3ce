"""What each of Slurm's reasons for a waiting job means."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from bot.model import Reason
from bot.schedulers.slurm.records import Record, Source
from bot.schedulers.slurm.values import count
from knowledge.schema import Confidence

Meaning = tuple[str, str | None, Confidence]

_HOLD = re.compile(r"JobH[eo]ld|ReservationDel|.*\bheld\b", re.IGNORECASE)
_PER_JOB = r"(?:QOS|Assoc)Max"
_BUSY: Meaning = ("wait.resources-busy", None, "possible")
_DOWN: Meaning = ("wait.nodes-unavailable", None, "possible")
# Matched at the start, and only as far as needed, since narrow columns cut a reason short. The first match counts.
_MEANINGS: dict[str, tuple[Meaning, ...]] = {
    r"Priority$": (("wait.priority", None, "certain"),),
    r"Resources?$": (("wait.resources-busy", None, "certain"),),
    r"DependencyN": (("wait.dependency", "never", "certain"),),
    r"Dependen": (("wait.dependency", None, "certain"),),
    r"BeginTim": (("wait.start-time", None, "certain"),),
    r"JobHeldU": (("wait.held-by-person", "owner", "certain"),),
    r"JobHeldA": (("wait.held-by-person", "staff", "certain"),),
    r"JobHoldM|ReservationD": (("wait.held-by-policy", None, "certain"),),
    r"job requeued in held": (("wait.held-by-person", None, "likely"), ("wait.held-by-policy", None, "possible")),
    r"launch fail|user env retr|JobLaunchF|SystemFail": (("node.failure", "launch", "likely"),),
    r"JobArrayT": (("wait.limit-reached", "array_throttle", "certain"),),
    r"(?:ReqNodeNotAvail, ?)?Reserved for m": (("wait.nodes-unavailable", "maintenance", "certain"),),
    # Slurm also says these two of nodes that are merely taken.
    r"ReqNodeN|UnavailableN|Nodes req": (("wait.nodes-unavailable", None, "likely"), _BUSY),
    r"NodeDown|FrontEndD|PartitionD|PartitionI": (("wait.nodes-unavailable", None, "certain"),),
    r"PartitionT": (("wait.unmatchable", "time", "certain"),),
    r"PartitionN": (("wait.unmatchable", "nodes", "likely"), _DOWN),
    r"PartitionC": (("wait.unmatchable", None, "certain"),),
    r"MaxMemPerL": (("wait.unmatchable", "memory", "certain"),),
    r"BadConstr": (("wait.unmatchable", "requirement", "certain"),),
    r"Constraints|BurstBuffer[RS]": (("wait.resources-busy", None, "likely"),),
    r"BurstBufferO": (("file.transfer-failed", None, "likely"),),
    r"Reservati": (("wait.start-time", None, "likely"), ("wait.nodes-unavailable", "maintenance", "possible")),
    r"Licenses": (("env.licence", "busy", "certain"),),
    r"InvalidAcc|AccountNotA|Job's account not": (("submit.invalid-queue-or-account", "account", "certain"),),
    r"InvalidQOS|QOSNotAll|Job's QOS not": (("submit.invalid-queue-or-account", "qos", "certain"),),
    # A cap on one job does not clear when other jobs end.
    rf"{_PER_JOB}(?:Wall|[a-z]*?(?:Minutes|Per[JN]))|QOSMin": (("wait.limit-reached", "per_job", "certain"),),
    r"(?:QOS|Assoc)?MaxSubmit": (("submit.too-many-jobs", None, "certain"),),
    r"(?:QOS|Assoc)?(?:Max|Grp)(?:Submit)?Jobs|(?:QOS|Association)JobL": (("wait.limit-reached", "jobs", "certain"),),
    r"(?:QOS|Assoc)Grp[a-z]*?RunMin": (("wait.limit-reached", None, "certain"),),
    r"(?:QOS|Assoc)Grp(?:Wall|[a-z]*?Min)|QOSUsageT": (("wait.limit-reached", "allocation", "certain"),),
    r"(?:QOS|Assoc)Grp|(?:QOS)?Max[a-z]*?Per[UA]": (("wait.limit-reached", None, "certain"),),
    r"(?:QOS|Association)(?:Resource|Time)L|AccountingP": (
        ("wait.limit-reached", None, "likely"),
        ("wait.unmatchable", None, "possible"),
    ),
    r"QOSMax|AssocMax": (("wait.limit-reached", None, "possible"), ("wait.unmatchable", None, "possible")),
    r"WaitingForS|SchedDefer|FedJobLock|Cleaning|Prolog$": (("howto.start-estimate", None, "likely"),),
    r"DeadLine": (("time.limit-exceeded", None, "likely"),),
}


def meanings(reason: str) -> tuple[Meaning, ...]:
    # `scontrol` writes spaces as underscores.
    words = reason[:200].replace("_", " ").strip("()+ ")
    return next((found for pattern, found in _MEANINGS.items() if re.match(pattern, words, re.IGNORECASE)), ())


def reasons_from(found: Sequence[Meaning], line: str, values: dict[str, str | int | None]) -> list[Reason]:
    """The line is quoted once, with the first."""
    return [Reason(cause, "" if place else line, sure, case, values) for place, (cause, case, sure) in enumerate(found)]


def is_hold(reason: str | None) -> bool:
    return _HOLD.match((reason or "")[:200].replace("_", " ")) is not None


def dependencies(record: Record) -> list[str]:
    """The jobs waited for, a failed one first."""
    found = re.findall(r":([0-9]{1,10}(?:_[0-9]{1,10})?)(?:_\*|\+[0-9]+)?(\(failed)?", record.get("dependency") or "")
    return [job_id for job_id, failed in sorted(found, key=lambda pair: not pair[1])]


def wait_reasons(record: Record) -> tuple[Reason, ...]:
    reason = record.get("reason") or ""
    values: dict[str, str | int | None] = {
        "dependency": next(iter(dependencies(record)), None),
        "limit_name": reason if re.fullmatch(r"(?:QOS|Assoc|Max)\w+", reason) else None,
    }
    line = record.lead.quote()
    line = line if reason in line else f"{line} Reason={reason}"
    found = reasons_from(meanings(reason), line, values)
    if found and found[0].cause == "wait.dependency" and "(failed)" in (record.get("dependency") or ""):
        # With `?`, any one of the conditions will do.
        found = found if "?" in record.fields["dependency"] else [replace(found[0], case="never")]
    if reason == "BeginTime" and count(record.get("restarts")):
        # Slurm itself delays a requeued job.
        return Reason("node.preempted", line, "likely"), Reason("node.failure", line, "possible")
    if record.lead.source == Source.ACCOUNTING:
        # Accounting keeps a reason that once held the job back, perhaps not the present one.
        return tuple(replace(old, confidence="likely" if len(found) == 1 else "possible") for old in found)
    return tuple(found)
