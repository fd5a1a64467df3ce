"""Damaged and repetitive versions of real inputs."""

import random
import re
from functools import cache

from tests.support import DATA

_ODD_PIECES = (
    "9" * 30,
    "9" * 5000,
    "-1",
    "1e999",
    "0",
    "٣",
    "²",
    "",
    " ",
    "\n",
    '"',
    "'",
    "(",
    "[",
    "{",
    "\\",
    "\0",
    ":",
    "=",
    ".",
    "{{",
    "א",
)


@cache
def samples():
    """Every distinct kind of text in the test data, cut to a handy size."""
    by_shape = {}
    for path in sorted(DATA.rglob("*")):
        if path.is_file() and path.name not in ("cause", "expected.jsonl", "commands.tsv"):
            text = path.read_text("utf-8", "replace")[:8000]
            by_shape.setdefault(frozenset(re.findall(r"[A-Za-z]{4,}", text)), text)
    return [text for text in by_shape.values() if text.strip()]


def mangled(chance: random.Random):
    """A sample with some words changed, lines lost, and perhaps a second sample pasted in."""
    pieces = re.findall(r"\d+|\w+|.|\n", chance.choice(samples()))
    numbers = [place for place, piece in enumerate(pieces) if piece.isdigit()]
    for _ in range(chance.randint(1, 6)):
        pieces[chance.choice(numbers if numbers and chance.random() < 0.6 else range(len(pieces)))] = chance.choice(
            _ODD_PIECES
        )
    lines = "".join(pieces).split("\n")
    if chance.random() < 0.4:
        start = chance.randrange(len(lines))
        del lines[start : start + chance.randint(1, 20)]
    if chance.random() < 0.3:
        lines.insert(chance.randint(0, len(lines)), chance.choice(samples()))
    return "\n".join(lines)


def repetitive(chance: random.Random):
    """A function from a size to a sample in which one short stretch repeats up to that size."""
    text = chance.choice(samples())
    start = chance.randrange(len(text))
    end = start + chance.choice((1, 1, 2, 4, 10, 25, 60, 150))
    stretch = text[start:end] if chance.random() < 0.7 else chance.choice(_ODD_PIECES[2:]) or "a"
    tail = text[end:] if chance.random() < 0.5 else ""
    return lambda size: text[:start] + stretch * (size // len(stretch)) + tail
