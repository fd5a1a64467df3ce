"""Fills a sentence for one language: numbers, sizes, times and plurals as its readers write them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from jinja2 import Undefined

from knowledge.sandbox import Sandbox, blank
from knowledge.schema import Language, ValueSpec
from knowledge.text import Span, Text
from knowledge.values import Duration, Moment, Name, Quotable, Size

if TYPE_CHECKING:
    from babel import Locale

# Values travel through Jinja between control characters, so that a backtick inside one stays a character.
_OPEN = {"value": "\x01", "code": "\x02", "words": "\x04"}
_STYLES = {"\x01": "value", "\x02": "code", "\x04": "words"}
_PIECES = re.compile(r"([\x01\x02\x04][^\x03]*\x03|`)")
_SIZE_UNITS = (("TB", 2**40), ("GB", 2**30), ("MB", 2**20), ("KB", 2**10), ("B", 1))
_TIME_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


class ProseWriter:
    def __init__(self, language: Language, specs: Mapping[str, ValueSpec]) -> None:
        self._language = language
        self._specs = specs
        self.sandbox = Sandbox(self._write, {"plural": self._plural})

    def render(self, template: str, context: Mapping[str, object]) -> Text:
        spans: list[Span] = []
        code: str | None = None
        for piece in filter(None, _PIECES.split(self.sandbox.render(template, context).strip())):
            if piece == "`":
                spans += [] if code is None else [Span(code, "code")]
                code = "" if code is None else None
                continue
            span = Span(piece[1:-1], _STYLES[piece[0]]) if piece[0] in _STYLES else Span(piece)  # type: ignore[arg-type]
            if code is None:
                spans.append(span)
            else:
                code += span.text
        return (*spans, Span(f"`{code}")) if code is not None else tuple(spans)

    @cached_property
    def _locale(self) -> "Locale":
        # Babel takes a noticeable share of start-up, and many answers have only small whole numbers.
        from babel import Locale

        return Locale.parse(self._language.locale)

    def _write(self, value: object) -> str:
        match value:
            case Undefined():
                return _marked(blank(value, self._specs), "code")
            case Name():
                return _marked(value, "value")
            case Quotable():
                return _marked(value, "code")
            case tuple():
                return "".join(_marked(span.text, span.style) for span in value)
            case Size():
                return self._size(value)
            case Duration():
                return self._duration(value)
            case Moment():
                return _marked(f"{datetime.fromtimestamp(value, UTC).astimezone():%Y-%m-%d %H:%M %Z}", "value")
            case int() | float():
                return self._number(value)
        return str(value)

    def _number(self, number: float) -> str:
        if number == int(number) and abs(number) < 10_000:
            return str(int(number))
        from babel.numbers import format_decimal

        return format_decimal(number, "#,##0.#", locale=self._locale)

    def _size(self, size: int) -> str:
        # Requests are written in MB, so 1536 MB is easier to recognise than 1.5 GB.
        fitting = (
            (unit, scale)
            for unit, scale in _SIZE_UNITS
            if size >= (8 if scale > 2**20 else 1) * scale or (size and not size % scale)
        )
        unit, scale = next(fitting, ("B", 1))
        number = size / scale
        written = f"{self._number(round(number, 1 if scale >= 2**30 else 0))} {self._language.units[unit]}"
        return _marked(written, "value") if self._language.right_to_left else written

    def _duration(self, seconds: int) -> str:
        parts: list[tuple[int, str]] = []
        for unit, scale in _TIME_UNITS:
            count, seconds = divmod(seconds, scale)
            if count or parts:
                parts.append((count, unit))
        shown = [(count, unit) for count, unit in parts[:2] if count] or [(0, "s")]
        return " ".join(f"{count} {self._language.units[unit]}" for count, unit in shown)

    def _plural(self, count: int | Undefined, **forms: str) -> str | Undefined:
        if isinstance(count, Undefined):
            return count
        category = self._locale.plural_form(count)
        return (forms.get(category) or forms["other"]).replace("#", self._number(count))


def _marked(text: str, style: str) -> str:
    return f"{_OPEN[style]}{text}\x03"
