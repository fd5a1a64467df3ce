"""Finds the causes' known error lines in a text."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from msgspec import Struct

from knowledge.library import BUILT_IN, Library
from knowledge.schema import CONFIDENCES, Confidence, KnowledgeError, Signature

WINDOW = 300
BAD_PATTERN = (re.error, OverflowError, RecursionError, ValueError)
# A pattern is tried at this many places from each end, so a log that repeats a line stays quick to read.
_TRIES = 40
_LONG_TEXT = 20_000
_WORD = re.compile(r"[^\W\d_]+")
_BLANKS = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_LINE_BREAKS = re.compile(r" ?\n[ \n]*")


class Match(Struct, frozen=True):
    cause: str
    confidence: Confidence
    case: str | None
    values: dict[str, str]
    line: str
    start: int
    end: int
    lines_after: int


class SignatureIndex:
    def __init__(self, library: Library) -> None:
        self._library = library

    @cached_property
    def _by_literal(self) -> dict[str, list[tuple[str, Signature]]]:
        index: dict[str, list[tuple[str, Signature]]] = {}
        for cause in self._library.cause_ids:
            for signature in self._library.cause(cause).signatures:
                for literal in filter(str.strip, signature.literals):
                    index.setdefault(_folded(re.sub(r"\s+", " ", literal)), []).append((cause, signature))
        return index

    def search(self, text: str) -> list[Match]:
        """The last match of each signature, in the order of the text. Each line keeps only its best."""
        lines = dict.fromkeys(reversed(text.split("\n")))
        text = _LINE_BREAKS.sub("\n", _BLANKS.sub(" ", "\n".join(reversed(lines)))).strip()
        folded = _folded(text).replace("\n", " ")
        # A long log has few distinct words, and looking for a literal's longest word among those is quick.
        words = " ".join(set(_WORD.findall(folded))) if len(folded) > _LONG_TEXT else None
        found = [
            match
            for literal, users in (self._by_literal.items() if text else ())
            if (words is None or max(_WORD.findall(literal), key=len, default="") in words) and literal in folded
            for cause, signature in users
            if (match := self._match(text, folded, literal, cause, signature))
        ]
        best: dict[int, Match] = {}
        for match in sorted(found, key=self._rank):
            best.setdefault(match.lines_after, match)
        return sorted(best.values(), key=lambda match: match.start)

    def _rank(self, match: Match) -> tuple[int, bool, int]:
        """A site's own entry knows more about its lines than our general one."""
        general = (BUILT_IN / "causes" / match.cause).is_dir()
        return CONFIDENCES.index(match.confidence), general, match.start - match.end

    def _match(self, text: str, folded: str, literal: str, cause: str, signature: Signature) -> Match | None:
        try:
            return _last_match(text, _places(folded, literal), len(literal), cause, signature)
        except BAD_PATTERN as error:
            raise KnowledgeError(f"{self._library.home(f'causes/{cause}/cause.toml')}: bad pattern: {error}") from error


def _folded(text: str) -> str:
    """Lower case of the same length, so that positions carry over."""
    return _straight(text).replace("İ", "I").lower()


def _straight(text: str) -> str:
    """Programs print ‘name’ or 'name' by locale, and a signature copied from either must find both."""
    return text.replace("‘", "'").replace("’", "'").replace("“", '"').replace("”", '"')


def _places(text: str, literal: str) -> Iterator[int]:
    place = len(text)
    for _ in range(_TRIES):
        if (place := text.rfind(literal, 0, place)) < 0:
            return
        yield place
    yield from (found.start() for found in islice(re.finditer(re.escape(literal), text), _TRIES))


def _last_match(text: str, places: Iterator[int], length: int, cause: str, signature: Signature) -> Match | None:
    for place in places:
        start, end, values = place, place + length, {}
        if signature.pattern:
            offset = max(0, place - WINDOW)
            found = _overlapping(
                signature.pattern, _straight(text[offset : end + WINDOW]), place - offset, end - offset
            )
            if not found:
                continue
            start, end = min(start, found.start() + offset), max(end, found.end() + offset)
            values = {name: value for name, value in found.groupdict().items() if value}
        line_start = max(text.rfind("\n", 0, place) + 1, place - WINDOW)
        line_end = text.find("\n", place + length - 1, end + WINDOW)
        line = text[line_start : line_end if line_end >= 0 else end + WINDOW].replace("\n", " ")
        return Match(cause, signature.confidence, signature.case, values, line, start, end, text.count("\n", place))
    return None


def _overlapping(pattern: str, window: str, start: int, end: int) -> re.Match[str] | None:
    compiled = re.compile(_straight(pattern), re.IGNORECASE | re.MULTILINE)
    # A mail client may have broken the line at any space.
    for form in (window, window.replace("\n", " ")):
        for found in compiled.finditer(form):
            if found.start() < end and found.end() > start:
                return found
    return None
