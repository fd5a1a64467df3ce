"""What commands, states, codes and signals mean: the files under `terms/`."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Literal

from knowledge.schema import FALLBACK_LANGUAGE, SCHEDULERS, KnowledgeError, Record, Scheduler
from knowledge.text import Text
from knowledge.writer import Writer

Kind = Literal["command", "state", "hold-code", "wait-reason", "signal", "exit-status"]
Family = Scheduler | Literal["unix"]
FAMILIES: tuple[Family, ...] = (*SCHEDULERS, "unix")


class Term(Record, frozen=True):
    id: str
    kind: Kind
    names: tuple[str, ...]
    cause: str
    settles: bool = False
    rivals: tuple[str, ...] = ()
    task: str | None = None
    example: str | None = None
    retired: bool = False


class TermFile(Record, frozen=True):
    terms: tuple[Term, ...] = ()


class Glossary:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._library = writer, writer.library
        self.terms: Callable[[Family], tuple[Term, ...]] = cache(
            lambda family: self._library.load(f"terms/{family}/terms.toml", TermFile).terms
        )
        self.meanings: Callable[[Family, str], dict[str, str]] = cache(
            lambda family, lang: self._library.load(f"terms/{family}/{lang}.toml", dict[str, str])
        )

    @cached_property
    def everything(self) -> tuple[tuple[Family, Term], ...]:
        return tuple((family, term) for family in FAMILIES for term in self.terms(family))

    def meaning(self, family: Family, term: Term, lang: str) -> tuple[Text, str]:
        """The term's meaning, and the language that it is in."""
        for code in (lang, FALLBACK_LANGUAGE, *self._library.language_codes):
            if template := self.meanings(family, code).get(term.id):
                return self._writer.sentence(template, code, f"terms/{family}/{code}.toml"), code
        raise KnowledgeError(f"{self._library.home(f'terms/{family}/terms.toml')}: {term.id}: no language explains it")

    def counterpart(self, term: Term, scheduler: Scheduler) -> Term | None:
        """The command that does the same task there."""
        return next((other for other in self.terms(scheduler) if term.task and other.task == term.task), None)
