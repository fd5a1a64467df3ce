"""Damaged and repetitive versions of real inputs."""

import random
import re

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
    "9" * 400,
    "nan",
    "inf",
    "~nobody-here",
    "$(",
    "\r",
    "\t",
    "*",
    "/",
    ",",
    "-",
    "%",
    "#",
)


def mangled(chance: random.Random, samples):
    """A sample with some words changed, lines lost, and perhaps a second sample pasted in."""
    pieces = re.findall(r"\d+|\w+|.|\n", chance.choice(samples))
    numbers = [place for place, piece in enumerate(pieces) if piece.isdigit()]
    for _ in range(chance.choice((1, 1, 2, 4, 6))):
        pieces[chance.choice(numbers if numbers and chance.random() < 0.6 else range(len(pieces)))] = chance.choice(
            _ODD_PIECES
        )
    lines = "".join(pieces).split("\n")
    if chance.random() < 0.4:
        start = chance.randrange(len(lines))
        del lines[start : start + chance.randint(1, 20)]
    if chance.random() < 0.3:
        lines.insert(chance.randint(0, len(lines)), chance.choice(samples))
    return "\n".join(lines)


def repetitive(chance: random.Random, samples):
    """A function from a size to a sample in which one short stretch repeats up to that size."""
    text = chance.choice(samples)
    start = chance.randrange(len(text))
    end = start + chance.choice((1, 1, 2, 4, 10, 25, 60, 150))
    stretch = text[start:end] if chance.random() < 0.7 else chance.choice(_ODD_PIECES[2:]) or "a"
    tail = text[end:] if chance.random() < 0.5 else ""
    return lambda size: text[:start] + stretch * (size // len(stretch)) + tail


def multiplied(chance: random.Random, samples):
    """A function from a size to a sample in which some lines repeat with new numbers, as for many jobs."""
    lines = chance.choice(samples).splitlines(keepends=True)
    start = 0 if chance.random() < 0.3 else chance.randrange(len(lines))
    end = start + chance.choice((1, 1, 2, 5, len(lines)))
    block = "".join(lines[start:end]).removesuffix("\n") + "\n"
    # One number changes wherever it stands, like a job's id. Where there is none, a word does, like a name.
    varying = chance.choice(re.findall(r"\d+", block)[:4] or re.findall(r"\w+", block) or ["\n"])
    pieces = re.split(rf"(?<!\d){varying}(?!\d)", block)

    def of_size(size):
        copies = (f"{varying}{number}".join(pieces) for number in range(size // len(block)))
        return "".join([*lines[:start], *copies, *lines[end:]])

    return of_size
