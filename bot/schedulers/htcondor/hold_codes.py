"""The manual's hold and vacate codes, for when the reason's words are missing or new."""

from bot.model import Reason
from knowledge.schema import Confidence

Meaning = tuple[str, str | None, Confidence]

_LAUNCH: Meaning = ("node.failure", "launch", "likely")
_REMOTE: Meaning = ("node.failure", "remote", "likely")
_TRANSFER: Meaning = ("file.transfer-failed", None, "likely")
_MEMORY: Meaning = ("memory.limit-exceeded", None, "certain")
_DISK: Meaning = ("disk.limit-exceeded", None, "certain")

# Codes 3, 21 and 26 are policies, which can be about anything: their words decide.
BY_CODE: dict[int, Meaning] = {
    1: ("wait.held-by-person", None, "certain"),
    2: _REMOTE,
    4: ("auth.credential", None, "certain"),
    5: ("wait.held-by-policy", "undefined", "certain"),
    6: _LAUNCH,
    7: ("file.output-unwritable", None, "certain"),
    8: ("file.input-missing", None, "likely"),
    9: ("file.output-unwritable", None, "certain"),
    10: ("file.input-missing", None, "likely"),
    11: _TRANSFER,
    12: _TRANSFER,
    13: _TRANSFER,
    14: ("file.workdir-missing", None, "certain"),
    15: ("wait.held-by-person", "submitted", "certain"),
    16: ("wait.spooling", None, "certain"),
    17: ("submit.syntax", "universe", "likely"),
    18: _TRANSFER,
    19: _LAUNCH,
    20: ("wait.start-time", "missed", "certain"),
    22: ("file.output-unwritable", None, "certain"),
    23: _LAUNCH,
    24: _LAUNCH,
    25: ("submit.syntax", "cron", "certain"),
    27: ("wait.held-by-policy", "undefined", "certain"),
    **dict.fromkeys((28, 29, 30, 31), _LAUNCH),
    32: ("disk.limit-exceeded", "transfer_input", "certain"),
    33: ("disk.limit-exceeded", "transfer_output", "certain"),
    34: ("memory.limit-exceeded", None, "likely"),
    35: ("env.container", None, "certain"),
    36: ("node.preempted", "checkpoint", "likely"),
    37: ("submit.syntax", None, "likely"),
    **dict.fromkeys((38, 39, 40, 41, 42), _REMOTE),
    43: ("exit.program-error", None, "likely"),
    44: ("exit.program-error", None, "likely"),
    45: ("env.container", None, "certain"),
    46: ("time.limit-exceeded", "job_duration", "certain"),
    47: ("time.limit-exceeded", "execute_duration", "certain"),
    48: _LAUNCH,
}
BY_SUBCODE: dict[tuple[int, int], Meaning] = {
    (6, 2): ("env.command-not-found", "executable", "likely"),
    (6, 8): ("env.wrong-architecture", None, "likely"),
    (6, 13): ("env.not-executable", None, "certain"),
    (7, 2): ("file.output-unwritable", "missing_directory", "certain"),
    (7, 13): ("file.output-unwritable", "denied", "certain"),
    **dict.fromkeys(((8, 13), (10, 13), (13, 13)), ("file.permission", None, "likely")),
    (12, 2): ("file.output-missing", None, "likely"),
    (12, 13): ("file.output-unwritable", "denied", "likely"),
    (13, 2): ("file.input-missing", None, "certain"),
    **dict.fromkeys(((21, 102), (34, 102)), _MEMORY),
    **dict.fromkeys(((21, 104), (34, 104)), _DISK),
    **dict.fromkeys(((37, 1), (37, 2), (37, 9), (37, 10)), ("auth.credential", None, "likely")),
    (37, 20): ("exit.cancelled", None, "likely"),
    # For these codes the subcode is the errno of a file operation.
    **{
        (code, number): (cause, None, "certain")
        for code in (7, 8, 9, 10, 12, 13, 14)
        for number, cause in ((28, "disk.full"), (122, "disk.full"), (5, "disk.unavailable"), (116, "disk.unavailable"))
    },
}

# The vacate codes that are not the job's own doing, with their labels in `NumVacatesByReason`.
_LOST = {
    1002: "ShadowException",
    1006: "FailedToActivateClaim",
    1007: "StarterError",
    1008: "ReconnectFailed",
    1012: "StartdException",
    1020: "VMError",
    1021: "ContainerError",
    1024: "ScratchDirError",
}
_PREEMPTED = {
    1000: "JobPolicyVacate",
    1001: "SystemPolicyVacate",
    1004: "UserVacateJob",
    1010: "StartdVacateCommand",
    1011: "StartdPreemptExpression",
    1013: "StartdShutdown",
    1014: "StartdDraining",
    1015: "StartdCoalesce",
    1016: "StartdHibernate",
    1018: "StartdPreemptingClaimRank",
    1019: "StartdPreemptingClaimUserPrio",
    1022: "ScheddVacate",
}


def reason_for_code(code: int | None, subcode: int | None, line: str) -> Reason | None:
    meaning = BY_SUBCODE.get((code or 0, subcode or 0)) or BY_CODE.get(code or 0)
    return Reason(meaning[0], line, meaning[2], meaning[1]) if meaning else None


def reason_for_vacate(code: int | str | None, line: str) -> Reason | None:
    """`code` is the number or its label."""
    for cause, codes in (("node.failure", _LOST), ("node.preempted", _PREEMPTED)):
        if code in codes or code in codes.values():
            return Reason(cause, line)
    return None
