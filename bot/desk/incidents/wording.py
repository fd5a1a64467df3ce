"""What goes before an answer or a digest when the fault is the cluster's. Blocks."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.assistant import Assistant
from bot.desk.incidents.records import BAD_NODE, Incident, OutageNotice
from bot.diagnosis.particulars import particularised
from bot.model import Answer, Block, Detail, Facts, Finding, Job, Remark, WrittenFinding
from bot.reply.redaction import masked
from knowledge.text import Span, Text, plain
from knowledge.values import Value

_MOST_NODES = 2


class Preface(Struct, frozen=True):
    blocks: tuple[Block, ...] = ()
    findings: tuple[WrittenFinding, ...] = ()
    incidents: tuple[Incident, ...] = ()


class IncidentWriter:
    def __init__(self, assistant: Assistant, lang: str, detail: Detail = "full") -> None:
        self._assistant, self._lang, self._detail = assistant, lang, detail

    def preface(
        self, findings: Sequence[Finding], incidents: Sequence[Incident], notices: Sequence[OutageNotice]
    ) -> Preface:
        blocks = [block for notice in notices for block in self.notice(notice)]
        named = {finding.values.get("host") for finding in findings if finding.cause == BAD_NODE}
        written: list[WrittenFinding] = []
        told: list[Incident] = []
        for incident in incidents:
            jobs = tuple({id(job): job for finding in findings for job in incident.jobs_of(finding)}.values())
            if not jobs:
                continue
            if incident.kind == "surge":
                blocks += self.surge(incident)
            elif incident.subject not in named and len(written) < _MOST_NODES:
                answer = self.node(incident, jobs)
                blocks += answer.blocks
                written += answer.findings
            told.append(incident)
        return Preface(tuple(blocks), tuple(written), tuple(told))

    def node(self, incident: Incident, jobs: tuple[Job, ...]) -> Answer:
        facts = Facts(incident.scheduler, jobs)
        evidence = Remark("incident.node_evidence", _figures(incident))
        finding = particularised(Finding(BAD_NODE, "likely", (evidence,), jobs=jobs), jobs[0], facts)
        answer = self._assistant.write(facts, [finding], self._lang, self._detail)
        entry = self._assistant.writer.entry(BAD_NODE, self._lang, incident.scheduler, finding.values)
        # Staff have been alerted, so the entry's pleas to tell them are left out.
        pleas = {entry.staff, *(step.text for step in entry.steps if step.id == "report")}
        headline = self.say("node_headline", host=incident.subject, job=jobs[0].id, count=len(jobs))
        body = [block for block in answer.blocks[1:] if block.text not in pleas]
        numbers = iter(range(1, len(body) + 1))
        body = [replace(block, number=next(numbers)) if block.role == "step" else block for block in body]
        standing = Block("note", self.say("node_over" if incident.closed else "node_open", host=incident.subject))
        return replace(answer, blocks=(Block("headline", headline, cause=BAD_NODE), *body, standing))

    def surge(self, incident: Incident) -> list[Block]:
        return [
            Block("headline", self.say("surge_headline")),
            Block("paragraph", self.say("surge_evidence", title=self._title(incident), **_figures(incident))),
            Block("paragraph", self.say("surge_over" if incident.closed else "surge_open")),
        ]

    def notice(self, notice: OutageNotice) -> list[Block]:
        """Staff's text is never a template or markup."""
        lines = [Block("paragraph", (Span(masked(line)),)) for line in notice.text.splitlines() if line.strip()]
        return [Block("headline", self.say("notice", start_time=notice.posted)), *lines]

    def alert(self, incident: Incident) -> list[Block]:
        """For staff."""
        title = self._title(incident) if incident.kind == "surge" else None
        values = _figures(incident) | {"title": title, "cluster": incident.place}
        evidence = self.say(f"{incident.kind}_evidence", **values)
        return [
            Block("headline", self.say(f"alert_{incident.kind}", **values)),
            Block("paragraph", evidence),
            Block("paragraph", self.say("alert_jobs"), ", ".join(incident.examples)),
            Block("paragraph", self.say("alert_clear"), f"jobdoctor admin clear-incident {incident.id}"),
        ]

    def before(self, answer: Answer, preface: Preface) -> Answer:
        blocks = answer.blocks
        if preface.findings:
            blocks = self._without_contradiction(answer)
            blamed = {id(job) for finding in preface.findings for job in finding.source.jobs}
            if all(id(job) in blamed for finding in answer.findings for job in finding.source.jobs):
                blocks = tuple(replace(block, more=True) for block in blocks)
        return replace(answer, findings=preface.findings + answer.findings, blocks=preface.blocks + blocks)

    def say(self, name: str, **values: Value) -> Text:
        return self._assistant.writer.message(f"incident.{name}", self._lang, values)

    def _without_contradiction(self, answer: Answer) -> tuple[Block, ...]:
        """One array alone may single out no node, where everyone's jobs do."""
        remarks = (r for finding in answer.findings for r in finding.source.evidence if r.key == "evidence.siblings")
        outdated = {plain(self._assistant.writer.message(r.key, self._lang, r.values)) for r in remarks}
        return tuple(block for block in answer.blocks if plain(block.text) not in outdated)

    def _title(self, incident: Incident) -> Text:
        return self._assistant.writer.entry(incident.subject, self._lang, incident.scheduler, {}).title


def _figures(incident: Incident) -> dict[str, str | int | float | None]:
    """Counts only: no other user's name or job reaches a user."""
    return {
        "host": incident.subject if incident.kind == "node" else None,
        "start_time": incident.began,
        "count": incident.failures,
        "total": incident.ran,
        "other_count": incident.failed_elsewhere,
        "other_total": incident.ran_elsewhere,
        "users": len(incident.owners),
        "hosts": len(incident.nodes),
    }
