"""Runs the rules over every job, and ranks what they find."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from msgspec.structs import replace

from bot.diagnosis.efficiency import idle_resources, too_many_threads
from bot.diagnosis.endings import endings, signal_of
from bot.diagnosis.error_lines import error_lines
from bot.diagnosis.interruptions import interruptions
from bot.diagnosis.limits import reached_limits
from bot.diagnosis.nodes import bad_node, spread
from bot.diagnosis.particulars import particularised
from bot.diagnosis.situation import Situation, quoted
from bot.diagnosis.standing import healthy, open_question
from bot.diagnosis.stated import stated_reasons
from bot.diagnosis.waiting import blocked, queued
from bot.model import Facts, Finding, Job, Remark
from bot.settings import DiagnosisSettings
from knowledge.library import Library
from knowledge.schema import CONFIDENCES
from knowledge.signatures import SignatureIndex

Rule = Callable[[Situation], Iterable[Finding]]

# In order of rank. `endings` is consulted only if none of these explains the job.
FAULT_RULES: tuple[Rule, ...] = (blocked, stated_reasons, reached_limits, error_lines, interruptions, queued)
ADVICE_RULES: tuple[Rule, ...] = (too_many_threads, idle_resources)

# Whose turn it is does not matter to a job that could not start anyway.
_BLOCKING = ("wait.unmatchable", "wait.nodes-unavailable", "wait.start-time", "wait.dependency")
_TURN_TAKING = ("wait.resources-busy", "wait.priority")
_MAX_KINDS = 300
_LAST_OUTPUT_LINES = 3


class Diagnoser:
    def __init__(self, library: Library, signatures: SignatureIndex, settings: DiagnosisSettings) -> None:
        self._library, self._signatures, self._settings = library, signatures, settings

    def diagnose(self, facts: Facts) -> list[Finding]:
        """Best first. With no job in the facts, only error lines can speak."""
        search = cache(self._signatures.search)
        per_kind = []
        for jobs in _kinds(facts.jobs or (Job(facts.scheduler),)):
            job = jobs[0]
            pasted = facts.loose_text if job.stderr is None and (job.failed or not _any_failed(facts)) else ""
            situation = Situation(job, facts, search(job.stderr or pasted), self._settings)
            per_kind.append([replace(particularised(f, job, facts), jobs=jobs) for f in self._of_one(situation)])
        per_kind.sort(key=_urgency)
        # Each kind's own answer comes before any kind's side notes.
        findings = _joined([found[0] for found in per_kind if found] + [f for found in per_kind for f in found[1:]])
        findings += [
            Finding("job.unknown", "likely", values={"job": i, "array": i}, jobs=(Job(facts.scheduler, i),))
            for i in _unheard_of(facts)
        ]
        return _with_siblings(sorted(findings, key=lambda finding: not finding.sure), facts)

    def _of_one(self, situation: Situation) -> list[Finding]:
        job = situation.job
        if job.id in situation.facts.unknown_ids and job.state is None and not situation.error_lines:
            return []
        faults = [finding for rule in FAULT_RULES for finding in rule(situation)]
        if not any(finding.sure and not self._is_symptom(finding) for finding in faults):
            faults += endings(situation)
        if any(finding.sure and finding.cause in _BLOCKING for finding in faults):
            faults = [finding for finding in faults if finding.cause not in _TURN_TAKING or not finding.sure]
        faults.sort(key=lambda finding: (not finding.sure, self._is_symptom(finding)))
        sure = [finding for finding in faults if finding.sure]
        if sure and not self._is_symptom(sure[0]):
            sure = [finding for finding in sure if not self._is_symptom(finding)]
        found = _joined([*sure, *healthy(situation)])
        if not found and situation.facts.jobs:
            guesses = list(open_question(job.state))
            found = [replace(finding, probe=guesses[0].probe) for finding in faults] + guesses
        found += [finding for rule in ADVICE_RULES for finding in rule(situation)]
        found = _joined(found + [finding for finding in faults if not finding.sure])
        return [_with_ending(found[0], situation), *found[1:]] if found else []

    def _is_symptom(self, finding: Finding) -> bool:
        return self._library.cause(finding.cause).symptom


def _kinds(jobs: Sequence[Job]) -> list[tuple[Job, ...]]:
    """Jobs that fared alike, with the one that used most memory first: a request that fits it fits them all."""
    kinds: dict[object, list[Job]] = {}
    for job in jobs:
        reasons = tuple((reason.cause, reason.case) for reason in job.reasons)
        key = (job.scheduler, job.cluster, job.state, job.exit_status, job.signal, reasons, job.stderr, bool(job.runs))
        kinds.setdefault((key, job.array if job.placement else None), []).append(job)
    largest = sorted(kinds.values(), key=len, reverse=True)[:_MAX_KINDS]
    return [tuple(sorted(kind, key=lambda job: -(job.used.memory or 0))) for kind in largest]


def _any_failed(facts: Facts) -> bool:
    return any(job.failed for job in facts.jobs)


def _unheard_of(facts: Facts) -> list[str]:
    return [i for i in facts.unknown_ids if not any(job.state and job.is_meant_by(i) for job in facts.jobs)]


def _urgency(found: list[Finding]) -> tuple[bool, bool, bool, int, int]:
    if not found:
        return True, True, True, 0, 0
    first, job = found[0], found[0].jobs[0]
    return (
        first.cause.startswith("ok."),
        job.parent is not None,
        job.state == "waiting",
        -len(first.jobs),
        -(job.changed_at or 0),
    )


def _joined(findings: Iterable[Finding]) -> list[Finding]:
    """One finding a cause: the first, with what the later ones add."""
    joined: dict[str, Finding] = {}
    for finding in findings:
        first = joined.setdefault(finding.cause, finding)
        if first is finding or (first.sure and not finding.sure):
            continue
        if finding.jobs and finding.jobs is not first.jobs:
            joined[finding.cause] = (
                replace(first, jobs=first.jobs + finding.jobs) if first.sure == finding.sure else finding
            )
        else:
            joined[finding.cause] = replace(
                first,
                confidence=min(first.confidence, finding.confidence, key=CONFIDENCES.index),
                evidence=tuple({remark.key: remark for remark in reversed(first.evidence + finding.evidence)}.values())[
                    ::-1
                ],
                case=first.case or finding.case,
                values=finding.values | first.values,
            )
    return list(joined.values())


def _with_ending(finding: Finding, situation: Situation) -> Finding:
    """The leading finding also says how the job ended and, failing a known line, what it printed last."""
    job, evidence = situation.job, list(finding.evidence)
    if job.state == "ended" and (job.signal or job.exit_status):
        values: dict[str, str | int | float | None] = {
            "exit_status": job.exit_status,
            "signal": signal_of(job),
            "host": job.host,
        }
        evidence.insert(0, Remark("evidence.ending", values))
    if job.failed and job.stderr is not None and not any("quote" in remark.values for remark in evidence):
        last = [line for line in job.stderr.splitlines() if line.strip()][-_LAST_OUTPUT_LINES:]
        evidence.append(
            quoted("evidence.output_ends", "\n".join(last), private=True) if last else Remark("evidence.output_empty")
        )
    return replace(finding, evidence=tuple(evidence))


def _with_siblings(findings: list[Finding], facts: Facts) -> list[Finding]:
    if node := bad_node(facts.jobs, facts.others):
        return [particularised(node, node.jobs[0], facts), *findings]
    if findings and findings[0].jobs and (remark := spread(findings[0].jobs[0], facts.jobs + facts.others)):
        return [replace(findings[0], evidence=(*findings[0].evidence, remark)), *findings[1:]]
    return findings
