"""Gives a job's values the types that decide how a template writes them."""

import re
from collections.abc import Mapping

from knowledge.schema import ValueSpec
from knowledge.text import Text

Value = str | int | float | bool | Text | None
Values = Mapping[str, Value]

_SAFE_NAME = re.compile(r"\w[\w.@+:/,=%\[\]-]{0,200}")
# Control characters, line separators and direction marks: each could change what a pasted command does.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff]")


class Name(str):
    pass


class Quotable(str):
    pass


class FilePath(Quotable):
    pass


class Size(int):
    """Bytes."""


class Duration(int):
    """Seconds."""


class Moment(int):
    """Seconds since the epoch."""


_NUMBERS = {"count": int, "size": Size, "duration": Duration, "moment": Moment}


def visible(text: str) -> str:
    return _INVISIBLE.sub(" ", text)


def typed(values: Values, specs: Mapping[str, ValueSpec]) -> dict[str, object]:
    """Leaves out what is unknown, and what does not fit its type."""
    result = {name: _typed(value, specs.get(name)) for name, value in values.items() if value not in (None, "")}
    return {name: value for name, value in result.items() if value is not None}


def _typed(value: Value, spec: ValueSpec | None) -> object:
    if spec is None:
        return Quotable(visible(value)) if isinstance(value, str) else value
    if spec.type in _NUMBERS:
        whole = re.fullmatch(r"([0-9]{1,18})(\.[0-9]*)?", str(value))
        return _NUMBERS[spec.type](int(whole[1])) if whole else None
    if spec.type == "name":
        return Name(value) if _SAFE_NAME.fullmatch(str(value)) else None
    return (FilePath if spec.type == "path" else Quotable)(visible(str(value)))
