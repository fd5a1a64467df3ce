"""Tells a script's commands from its comments, quotations and here-documents."""

import re
from collections.abc import Sequence

from msgspec import Struct

_TOKEN = re.compile(
    r"""(?P<comment>(?<![^\s;(])\#.*)|\\[\s\S]|<<<|(?<!\d)(?<!\d[ ])<<-?[ \t]*+[\\'"]?(?P<tag>[A-Za-z_!][\w.-]*+)['"]?"""
    r"""|(?P<quote>'[^']*+'?|"(?:[^"\\]|\\[\s\S])*+"?)|\n""",
)


class Views(Struct, frozen=True):
    """All keep every character's line and column."""

    own: tuple[str, ...]
    """Without here-documents, and without the later lines of a quotation."""
    commands: tuple[str, ...]
    """Also without comments."""
    bare: tuple[str, ...]
    """Also without any quotation."""


def views(lines: Sequence[str]) -> Views:
    text = "\n".join(lines)
    own, commands, bare = list(text), list(text), list(text)

    def blank(start: int, end: int, *targets: list[str]) -> None:
        for target in targets:
            target[start:end] = re.sub(r"[^\n]", " ", text[start:end])

    place, tags = 0, []
    while token := _TOKEN.search(text, place):
        start, place = token.span()
        if token["comment"]:
            blank(start, place, commands, bare)
        elif token["tag"]:
            tags.append(token["tag"])
        elif token["quote"]:
            blank(start, place, bare)
            blank(min(start + len(token[0].partition("\n")[0]), place), place, own, commands)
        elif token[0] == "\n" and tags:
            end = re.compile(rf"^[ \t]*+{re.escape(tags[-1])}[ \t)\"]*+$", re.MULTILINE).search(text, place)
            place, tags = end.end() if end else len(text), []
            blank(start, place, own, commands, bare)
    return Views(*(tuple("".join(view).split("\n")) for view in (own, commands, bare)))


def is_shell(lines: Sequence[str]) -> bool:
    return not lines[0].startswith("#!") or bool(re.search(r"\b(?:ba|da|k|z|t?c)?sh\b", lines[0]))
