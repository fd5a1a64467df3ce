"""Weighs what a person wrote against what the facts show. The facts outrank the words."""

import re
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.diagnosis.particulars import particularised
from bot.model import Facts, Finding, Job
from bot.settings import Settings
from bot.understanding import fusion
from bot.understanding.corpus import OFF_TOPIC
from bot.understanding.requests import Requests
from knowledge.library import Library
from knowledge.signatures import SignatureIndex

if TYPE_CHECKING:
    from bot.understanding.classifier import Classifier

_WORD = re.compile(r"(?<![\w.\[])[^\W\d_]{2,}")
_LONGEST_PROSE = 3000
_LONGEST_OUTPUT = 600
_ADVISED = ("memory_new", "time_new", "disk_new", "cpus_new")


class Interpreter:
    def __init__(self, library: Library, signatures: SignatureIndex, settings: Settings) -> None:
        self._library, self._signatures, self._settings = library, signatures, settings
        self._classifier: Classifier | None = None
        self._loading = threading.Lock()

    def interpret(self, facts: Facts, findings: list[Finding]) -> tuple[Facts, list[Finding]]:
        """Nothing is left of a message that is not about batch jobs."""
        if not _has_words(facts, findings):
            return facts, findings
        if facts.unknown_ids or any(fusion.is_observed(f) and f.cause not in self._symptoms for f in findings):
            return facts, self._with_request(facts, findings)
        findings = self._fused(facts, findings)
        return (facts if findings else Facts()), findings

    def classifier(self) -> "Classifier":
        """Loaded, or fitted, at the first call. A service calls it at start, so that no asker waits."""
        with self._loading:
            if self._classifier is None:
                from bot.understanding.preparation import Preparation

                self._classifier = Preparation(self._library, self._settings).classifier()
            return self._classifier

    def _fused(self, facts: Facts, findings: list[Finding]) -> list[Finding]:
        heard = self._scores(_story(facts), facts)
        scores = fusion.fused(heard, facts, findings, self._signatures.search(facts.loose_text), self._symptoms)
        best = fusion.ranked(scores)[0]
        if best == OFF_TOPIC or scores[best] < fusion.NOISE:
            # "What about 4711?" says little, but "print job 4711" is not ours.
            return findings if facts.jobs and not (best == OFF_TOPIC and fusion.is_clear(scores)) else []
        known = {finding.cause: finding for finding in findings if finding.sure or finding.evidence}
        first, *others = (known.get(cause) or self._finding(cause, facts, findings) for cause in fusion.choices(scores))
        if not fusion.is_observed(first):
            first = replace(first, confidence="likely" if fusion.is_settled(scores) else "possible")
            # The look that would settle the question still comes first, unless all that it tells is the state.
            probe = findings[0].probe if findings and not first.cause.startswith("howto.") else None
            first = replace(first, probe=None if first.sure and probe == "status" else probe)
        standing = [f for f in findings if fusion.is_observed(f) and f.cause != first.cause]
        rivals = [replace(f, confidence="possible") for f in others if not fusion.is_observed(f)]
        if first.sure and not fusion.is_observed(first):
            return [first, *standing, *rivals]
        if standing or first.sure:
            return self._with_request(facts, sorted([first, *standing, *rivals], key=lambda f: not f.sure))
        return [first, *rivals]

    def _with_request(self, facts: Facts, findings: list[Finding]) -> list[Finding]:
        """The facts stand. The words may ask how to do something, or which of a healthy job's findings matters."""
        healthy = bool(findings) and findings[0].cause.startswith("ok.")
        asked = facts.prose if healthy and len(findings) > 1 else self._requests.questions(facts.prose)
        if len(_WORD.findall(asked)) < 2:
            return findings
        scores = self._scores(asked[:_LONGEST_PROSE], facts)
        best = fusion.ranked(scores)[0]
        related = [f for f in findings if f.sure and f.cause.partition(".")[0] == best.partition(".")[0]]
        if healthy and related and scores[best] >= fusion.NOISE:
            promoted = max(related, key=lambda finding: scores[finding.cause])
            return [promoted, *(finding for finding in findings if finding is not promoted)]
        if not (best.startswith("howto.") and fusion.is_clear(scores)):
            return findings
        howto = replace(self._finding(best, facts, findings), confidence="likely")
        others = [finding for finding in findings if finding.cause != best]
        return [howto, *others] if healthy else sorted([*others, howto], key=lambda finding: not finding.sure)

    def _scores(self, text: str, facts: Facts) -> dict[str, float]:
        return {
            cause: score
            for cause, score in self.classifier().scores(text).items()
            if cause == OFF_TOPIC or not facts.scheduler or facts.scheduler in self._library.cause(cause).schedulers
        }

    def _finding(self, cause: str, facts: Facts, findings: Sequence[Finding]) -> Finding:
        """With the values of the job that the answer is about."""
        jobs = (findings[0].jobs if findings else facts.jobs[:1]) or (Job(facts.scheduler),)
        values = {name: findings[0].values.get(name) for name in _ADVISED} if findings else {}
        if cause == "howto.throttle":
            values["limit"] = self._requests.cap(facts.prose)
        # For a healthy job the headline is its state, which words alone do not establish.
        finding = Finding(cause, "possible", values=values, jobs=() if cause.startswith("ok.") else jobs)
        return particularised(finding, jobs[0], facts)

    @cached_property
    def _symptoms(self) -> set[str]:
        return {cause for cause in self._library.cause_ids if self._library.cause(cause).symptom}

    @cached_property
    def _requests(self) -> Requests:
        return Requests(map(self._library.language, self._library.language_codes))


def _has_words(facts: Facts, findings: Sequence[Finding]) -> bool:
    """Beside a finding, one word is no more than the "job" in "job 4711"."""
    if findings:
        return len(_WORD.findall(facts.prose[:_LONGEST_PROSE])) > 1
    return _WORD.search(_story(facts)) is not None


def _story(facts: Facts) -> str:
    """The person's words, and then the end of what they pasted."""
    own = set(facts.prose.split("\n"))
    lines = facts.loose_text[-_LONGEST_PROSE:].split("\n")
    pasted = "\n".join(line for line in lines if line.removeprefix("Subject:").strip() not in own)
    return f"{facts.prose[:_LONGEST_PROSE]}\n{pasted[-_LONGEST_OUTPUT:]}".strip()
