"""Turns entries and messages into finished text for one reader."""

from collections.abc import Callable
from functools import cache

from msgspec import Struct

from knowledge.commands import BLANK, CommandWriter
from knowledge.library import Library
from knowledge.prose import ProseWriter
from knowledge.schema import FALLBACK_LANGUAGE, Scheduler, StepKind, StepRecipe
from knowledge.text import Text
from knowledge.values import Values, typed


class Step(Struct, frozen=True):
    text: Text
    command: str | None
    kind: StepKind
    id: str = ""


class Entry(Struct, frozen=True):
    """One cause, written out. `lang` is not the reader's if the entry lacks that language."""

    lang: str
    title: Text
    verdict: Text
    explanation: Text
    staff: Text
    steps: tuple[Step, ...]


class Writer:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.commands = CommandWriter(library.values)
        self.prose: Callable[[str], ProseWriter] = cache(
            lambda lang: ProseWriter(library.language(lang), library.values)
        )

    def message(self, key: str, lang: str, values: Values | None = None) -> Text:
        if key not in self.library.messages(lang):
            lang = FALLBACK_LANGUAGE
        return self.prose(lang).render(self.library.messages(lang)[key], self._context(values or {}))

    def command(self, template: str, scheduler: Scheduler | None, values: Values) -> str:
        spec = self.library.schedulers[scheduler] if scheduler else None
        return self.commands.render(template, self._context(values), spec)

    def entry(self, cause: str, lang: str, scheduler: Scheduler | None, values: Values) -> Entry:
        values = {**values, "scheduler": scheduler}
        context = self._context(values)
        wording, lang = self.library.best_wording(cause, lang)

        def write(template: str | None) -> Text:
            return self.prose(lang).render(template or "", context)

        def step(recipe: StepRecipe) -> Step:
            template = recipe.command_for(scheduler)
            command = self.command(template, scheduler, values) if template else ""
            kind = recipe.kind if command and not BLANK.search(command) else "example"
            return Step(write(self._step_words(cause, recipe.id, lang)), command or None, kind, recipe.id)

        steps = tuple(
            step(recipe)
            for recipe in self.library.cause(cause).steps
            if recipe.applies_to(scheduler) and (not recipe.when or self.commands.sandbox.holds(recipe.when, context))
        )
        return Entry(
            lang, write(wording.title), write(wording.verdict), write(wording.explanation), write(wording.staff), steps
        )

    def _step_words(self, cause: str, step: str, lang: str) -> str:
        """A site may have added a step in one language only."""
        wordings = (
            self.library.wording(cause, code) for code in (lang, FALLBACK_LANGUAGE, *self.library.language_codes)
        )
        return next((wording.steps[step] for wording in wordings if wording and step in wording.steps), "")

    def _context(self, values: Values) -> dict[str, object]:
        version = _numbers(str(values.get("version") or ""))
        return typed(values, self.library.values) | {
            "site": self.library.site_values,
            "version_at_least": lambda wanted: version >= _numbers(wanted),
        }


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]
