"""The negotiator's last reason for passing a job over."""

import re

from bot.model import Reason
from knowledge.schema import Confidence

# "no match found" is absent: it is said of busy, drained and unfit machines alike.
_REJECTIONS: tuple[tuple[str, str, str | None, Confidence], ...] = (
    (r"concurrency limit(?: (?P<limit_name>\S+))? reached", "wait.limit-reached", "concurrency", "certain"),
    (r"group quota exceeded", "wait.limit-reached", "allocation", "likely"),
    (r"submitter ceiling", "wait.limit-reached", "jobs", "likely"),
    (r"insufficient priority|fair share exceeded|submitter limit exceeded", "wait.priority", None, "likely"),
    (r"PREEMPTION_(REQUIREMENTS|POLICY) == False", "wait.resources-busy", None, "likely"),
)


def rejection(text: str) -> tuple[Reason, ...]:
    for pattern, cause, case, confidence in _REJECTIONS:
        if found := re.search(pattern, text):
            return (Reason(cause, text.strip(), confidence, case, dict(found.groupdict())),)
    return ()
