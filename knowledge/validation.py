"""Finds what is wrong in knowledge files, and names the file."""

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

from jinja2 import TemplateError, meta

from knowledge.commands import BLANK
from knowledge.sandbox import Sandbox
from knowledge.schema import FALLBACK_LANGUAGE, SCHEDULERS, STATES, KnowledgeError, Wording
from knowledge.text import plain
from knowledge.values import Value, Values
from knowledge.writer import Writer

CONDITION_NAMES = {"state", "scheduler", "case", "stderr_seen", "version_at_least", "site"}
DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_AWKWARD = "a b'c\"d;$(e)"
_COUNTS = (0, 1, 2, 5, 21)


def problems(writer: Writer, causes: tuple[str, ...] | None = None) -> list[str]:
    """Every fault found, as "FILE: what is wrong". `causes` limits the check to those entries."""
    library = writer.library
    found: list[str] = []
    checks: list[Callable[[], Iterator[str]]] = [
        _CauseCheck(writer, cause).run for cause in (library.cause_ids if causes is None else causes)
    ]
    if causes is None:
        checks.append(lambda: _message_problems(writer))
    for check in checks:
        try:
            found += check()
        except KnowledgeError as error:
            found.append(str(error))
    return list(dict.fromkeys(found))


def _names(sandbox: Sandbox, template: str) -> set[str]:
    sandbox.environment.from_string(template)  # Only compiling reports an unknown filter.
    return meta.find_undeclared_variables(sandbox.environment.parse(template))


def _message_problems(writer: Writer) -> Iterator[str]:
    english = writer.library.messages(FALLBACK_LANGUAGE)
    for lang in writer.library.language_codes:
        messages, sandbox = writer.library.messages(lang), writer.prose(lang).sandbox
        for key in sorted(english.keys() | messages.keys()):
            topic, _, name = key.partition(".")
            relative = f"languages/{lang}/messages/{topic}.toml"
            where = f"{(writer.library.files(relative) or [Path(relative)])[-1]}: {name}"
            if key not in messages or key not in english:
                yield f"{where}: {'no such message in English' if key in messages else 'missing translation'}"
                continue
            try:
                unknown = _names(sandbox, messages[key]) - _names(sandbox, english[key]) - CONDITION_NAMES
                yield from (f"{where}: unknown placeholder `{name}`" for name in sorted(unknown))
            except TemplateError as error:
                yield f"{where}: {error}"


class _CauseCheck:
    def __init__(self, writer: Writer, cause: str) -> None:
        self._writer, self._library, self._id = writer, writer.library, cause

    def run(self) -> Iterator[str]:
        written = [*self._signatures(), *self._commands()]
        for lang in self._library.language_codes:
            wording = self._library.wording(self._id, lang)
            written += self._wording(lang, wording) if wording else [f"{self._file(lang)}: missing translation"]
        yield from written
        if all(problem.endswith("missing translation") for problem in written):
            yield from self._rendering()

    def _file(self, stem: str) -> str:
        relative = f"causes/{self._id}/{stem}.toml"
        homes = [root / relative for root in self._library.roots if (root / relative).parent.is_dir()]
        return str((self._library.files(relative) or homes or [Path(relative)])[-1])

    def _signatures(self) -> Iterator[str]:
        cause = self._library.cause(self._id)
        for signature in cause.signatures:
            where = f"{self._file('cause')}: signature {signature.contains!r}"
            if not all(map(str.strip, signature.literals or [""])):
                yield f"{where}: `contains` is empty"
            if signature.case and signature.case not in cause.cases:
                yield f"{where}: `{signature.case}` is not among `cases`"
            try:
                groups = re.compile(signature.pattern or "").groupindex
            except re.error as error:
                yield f"{where}: bad pattern: {error}"
                continue
            yield from (f"{where}: unknown value `{name}`" for name in groups if name not in self._library.values)

    def _commands(self) -> Iterator[str]:
        sandbox = self._writer.commands.sandbox
        for step in self._library.cause(self._id).steps:
            where = f"{self._file('cause')}: step {step.id}"
            if step.when:
                yield from self._template(sandbox, f"{{% if {step.when} %}}{{% endif %}}", where)
            for template in {step.command_for(scheduler) for scheduler in (None, *SCHEDULERS)}:
                yield from self._template(sandbox, template or "", where)

    def _wording(self, lang: str, wording: Wording) -> Iterator[str]:
        wanted = {step.id for step in self._library.cause(self._id).steps}
        yield from (f"{self._file(lang)}: steps.{step}: missing translation" for step in wanted - set(wording.steps))
        yield from (f"{self._file(lang)}: steps.{step}: no such step" for step in set(wording.steps) - wanted)
        texts = {key: getattr(wording, key) for key in ("title", "verdict", "explanation", "staff")}
        for key, template in (texts | {f"steps.{step}": text for step, text in wording.steps.items()}).items():
            yield from self._template(self._writer.prose(lang).sandbox, template or "", f"{self._file(lang)}: {key}")

    def _template(self, sandbox: Sandbox, template: str, where: str) -> Iterator[str]:
        if DIRECTION_MARKS.search(template):
            yield f"{where}: holds a direction mark"
        try:
            unknown = _names(sandbox, template) - CONDITION_NAMES - self._library.values.keys()
        except TemplateError as error:
            yield f"{where}: {error}"
            return
        yield from (f"{where}: unknown placeholder `{name}`" for name in sorted(unknown))

    def _situations(self) -> Iterator[Values]:
        """Each state and case with no values and with all; then each plural form; then awkward file names."""
        specs = self._library.values
        samples: dict[str, Value] = {name: spec.sample for name, spec in specs.items() if name != "cluster"}
        samples["version"] = "99.0.0"
        cases = (None, *self._library.cause(self._id).cases)
        for case in cases:
            yield {"case": case}
            yield from ({"case": case, "state": state} for state in ("held", "ended"))
            yield from (samples | {"case": case, "state": state} for state in STATES)
        for count in _COUNTS:
            yield samples | {name: count for name, spec in specs.items() if spec.type == "count"}
        awkward = samples | {name: _AWKWARD for name, spec in specs.items() if spec.type in ("path", "text")}
        yield from (awkward | {"case": case, "state": state} for case in cases for state in (None, "held", "ended"))

    def _rendering(self) -> Iterator[str]:
        languages = [lang for lang in self._library.language_codes if self._library.wording(self._id, lang)]
        schedulers = (None, *self._library.cause(self._id).schedulers)
        for values, scheduler, lang in product(self._situations(), schedulers, languages):
            try:
                entry = self._writer.entry(self._id, lang, scheduler, values)
            except (TemplateError, TypeError, KeyError) as error:
                yield f"{self._file(lang)}: cannot be written out: {error!r}"
                continue
            for text in (entry.title, entry.verdict, entry.explanation, entry.staff, *(s.text for s in entry.steps)):
                if any(
                    span.style == "code" and BLANK.fullmatch(span.text) and self._is_ours(span.text) for span in text
                ):
                    yield f"{self._file(lang)}: a value that can be unknown is not guarded: {plain(text)[:80]}"
                if any(span.style == "words" and "`" in span.text for span in text):
                    yield f"{self._file(lang)}: a backtick is not closed: {plain(text)[:80]}"
            for step in entry.steps:
                if step.kind != "edit" and not _stays_text(step.command or ""):
                    yield f"{self._file('cause')}: step {step.id}: a path or text loses its quoting"

    def _is_ours(self, gap: str) -> bool:
        """A text may speak of a blank that its command shows; that is not a missing value."""
        wordings = (self._library.wording(self._id, lang) for lang in self._library.language_codes)
        return not any(gap in str(wording) for wording in wordings)


def _stays_text(command: str) -> bool:
    if "$(e)" not in command or command.lstrip().startswith("#") or " = " in command.partition("a b")[0]:
        return True
    try:
        return sum(word.count(_AWKWARD) for word in shlex.split(command)) == command.count("$(e)")
    except ValueError:
        return False
