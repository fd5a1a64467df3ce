"""Splits a Markdown page at its headings, and takes the markup out."""

import html
import re
from collections.abc import Iterator

from msgspec import Struct

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n([\w-]+ *[:=].*?)\n(?:\1|\.\.\.) *(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+) *[:=](.*(?:\n *- .*)*)", re.MULTILINE)
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]++(\S.*)|<h([1-6])[^<>]*+>(.*)</h[1-6]>")
_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})")
_BOLD_QUESTION = re.compile(r"\*\*([^*]+\?)\*\*|(?:<details>)?<summary>(.*)</summary>")
_OWN_ANCHOR = re.compile(r"\{:? ?#([\w-]+) ?\}$")
_TAG = re.compile(r"<!--\s*+causes?:([^<>]*)-->")
_RULE = re.compile(r"[\s|:*_=-]+|\s*\[[^\]]{1,80}\]: .*")
_INLINE = (
    (r"!\[[^\[\]]*+\]\([^()]*+\)|</?[a-z][a-z0-9]*+(?: [^<>]*+)?/?>|^\s*+(?:> ?)+", ""),
    (r"\[([^\[\]]++)\](?:\([^()]*+\)|\[[^\[\]]*+\])", r"\1"),
    (r"\*\*|(?<!\w)__|__(?!\w)", ""),
    (r"(?<![\w*])[*_]([^\s*_][^*_]{0,200})[*_](?![\w*])", r"\1"),
    (r"\\([^\w\s])", r"\1"),
)
_LOWEST_LEVEL = 7


class Paragraph(Struct, frozen=True):
    text: str
    """Without markup, except for backticks round code."""
    verbatim: bool = False
    """A code block or a table."""


class Part(Struct):
    """A heading and what follows it. A page's first part has no heading."""

    heading: str = ""
    level: int = 0
    anchor: str = ""
    paragraphs: list[Paragraph] = []
    causes: list[str] = []


def front_matter(page: str) -> tuple[dict[str, str], str]:
    """The simple fields of YAML or TOML front matter, and the rest of the page."""
    found = _FRONT_MATTER.match(page)
    if not found:
        return {}, page
    return {key.lower(): value.strip().strip("\"'") for key, value in _FIELD.findall(found[2])}, page[found.end() :]


def cause_ids(text: str) -> list[str]:
    return re.findall(r"\w[\w.-]*", text)


def parts(page: str) -> list[Part]:
    found = [Part()]
    for kind, lines in _runs(page):
        if kind == "code":
            found[-1].paragraphs.append(Paragraph("\n".join(lines).strip("\n"), verbatim=True))
        elif kind == "comment":
            found[-1].causes += [cause for tag in _TAG.findall(" ".join(lines)) for cause in cause_ids(tag)]
        elif kind == "text":
            table = lines[0].lstrip().startswith("|")
            text = "\n".join(lines) if table else _unmarked(" ".join(line.strip().lstrip("> ") for line in lines))
            found[-1].paragraphs += [Paragraph(text, table)] if text else []
        else:
            found.append(
                _part(lines[0].rstrip("# ") if lines[0].endswith(" #") or "##" in lines[0] else lines[0], kind)
            )
    return found


def _part(line: str, level: str) -> Part:
    own = _OWN_ANCHOR.search(line)
    heading = _unmarked(line[: own.start()] if own else line).replace("`", "")
    anchor = own[1] if own else re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return Part(heading, int(level), "" if int(level) == _LOWEST_LEVEL else anchor)


def _runs(page: str) -> Iterator[tuple[str, list[str]]]:
    """Each run of lines with its kind: `text`, `code`, `comment`, or a heading's level."""
    lines = iter([*(line.rstrip() for line in page.split("\n")), ""])
    text: list[str] = []
    for line in lines:
        if text and _UNDERLINE.fullmatch(line) and not text[-1].startswith(("- ", "* ", "|")):
            yield from _paragraph(text[:-1])
            yield "1" if "=" in line else "2", [text[-1].strip()]
            text = []
            continue
        run = _block(line, lines)
        if run or not line:
            yield from _paragraph(text)
            yield from [run] if run else []
            text = []
        elif not _RULE.fullmatch(line) or "|" in line:
            text.append(line)


def _block(line: str, following: Iterator[str]) -> tuple[str, list[str]] | None:
    if fence := _FENCE.match(line):
        code = []
        for inner in following:
            if inner.strip().startswith(fence[1]) and not inner.strip().strip(fence[1][0]):
                break
            code.append(inner)
        return "code", code
    if line.lstrip().startswith("<!--"):
        comment = [line]
        while "-->" not in comment[-1]:
            comment.append(next(following, "-->"))
        return "comment", comment
    if heading := _HEADING.fullmatch(line):
        return heading[3] or str(len(heading[1])), [heading[2] or heading[4]]
    if question := _BOLD_QUESTION.fullmatch(line.strip()):
        return str(_LOWEST_LEVEL), [question[1] or question[2]]
    return None


def _paragraph(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    if lines and all(line.startswith(("    ", "\t")) for line in lines):
        yield "code", [line.removeprefix("    ").removeprefix("\t") for line in lines]
    elif lines:
        yield "text", lines


def _unmarked(text: str) -> str:
    pieces = text.split("`")
    for place in range(0, len(pieces), 2):
        for pattern, replacement in _INLINE:
            pieces[place] = re.sub(pattern, replacement, pieces[place])
        pieces[place] = html.unescape(pieces[place])
    return "`".join(pieces).strip()
