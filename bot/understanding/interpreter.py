"""Weighs what a person wrote against what the facts show."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.diagnosis.particulars import particularised
from bot.model import Facts, Finding, Job
from bot.settings import Settings
from knowledge.library import Library

if TYPE_CHECKING:
    from bot.understanding.classifier import Classifier


class Interpreter:
    def __init__(self, library: Library, settings: Settings) -> None:
        self._library, self._settings = library, settings

    def interpret(self, facts: Facts, findings: list[Finding]) -> list[Finding]:
        if any(finding.sure for finding in findings) or len(facts.prose.split()) < (3 if findings else 1):
            return findings
        scores = self._classifier.scores(facts.prose)
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:3]
        if best[0] == "none":
            return findings
        job = facts.jobs[0] if facts.jobs else Job(facts.scheduler)
        found = [Finding(cause, "possible", jobs=(job,)) for cause in best if cause != "none"]
        if scores[best[0]] - scores[best[1]] > 0.08:
            found = [replace(found[0], confidence="likely")]
        return [particularised(finding, job, facts) for finding in found]

    @cached_property
    def _classifier(self) -> "Classifier":
        from bot.understanding.classifier import Classifier

        return Classifier(self._library, self._settings.data_dir)
