"""Known error lines in a job's output."""

from collections.abc import Iterator

from bot.diagnosis.situation import Situation, quoted
from bot.model import Finding
from knowledge.schema import CONFIDENCES, Confidence
from knowledge.signatures import Match

# An error that this many lines follow may well have been survived.
_LAST_LINES = 15
# A scheduler stops a job for these after its program has failed, so the program's own error is the cause.
CONSEQUENT_STOPS = ("file.output-missing", "wait.held-by-policy")
_CONSEQUENCES = ("env.command-not-found", "file.input-missing", "mpi.launch")


def error_lines(situation: Situation) -> Iterator[Finding]:
    job = situation.job
    if job.state in ("waiting", "running", "suspended") and job.stderr is not None:
        return
    key = "evidence.output_says" if job.stderr is not None else "evidence.text_says"
    ranked = sorted(situation.error_lines, key=lambda match: _rank(match, job.exit_status))
    for match in ranked:
        yield Finding(
            match.cause, _confidence(match, situation), (quoted(key, match.line),), match.case, dict(match.values)
        )


def _rank(match: Match, exit_status: int | None) -> tuple[bool, int, bool, int]:
    """The last of the strongest lines, except that a missing command or file often follows from an earlier error."""
    contradicts_status = exit_status == 126 and match.cause != "env.not-executable"
    return contradicts_status, CONFIDENCES.index(_weight(match)), match.cause in _CONSEQUENCES, match.lines_after


def _weight(match: Match) -> Confidence:
    return "likely" if match.confidence == "certain" and match.lines_after > _LAST_LINES else match.confidence


def _confidence(match: Match, situation: Situation) -> Confidence:
    """A line proves its cause only for a job that is known to have failed, and has no other account."""
    job, weight = situation.job, _weight(match)
    if job.succeeded or job.state == "running":
        return "likely" if weight == "certain" else "possible"
    stated = {reason.cause for reason in job.reasons if reason.confidence == "certain"}
    if stated and match.cause not in stated and (weight != "certain" or not stated.issubset(CONSEQUENT_STOPS)):
        return "possible"
    rivals = any(
        other.cause != match.cause and other.confidence == "certain" and not other.cause.startswith("exit.")
        for other in situation.error_lines
    )
    return "likely" if weight == "certain" and (rivals or not job.failed) else weight
