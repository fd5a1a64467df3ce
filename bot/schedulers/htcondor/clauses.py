"""Splits a requirements expression into its clauses. The bindings give no access to the tree."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

Topic = Literal["memory", "disk", "cpus", "gpus", "architecture"]

RESOURCES: dict[Topic, str] = {"memory": "Memory", "disk": "Disk", "cpus": "Cpus", "gpus": "GPUs"}
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|&&|\|\||=\?=|[?()\[\]{}]')
_MAX_NESTING = 30


def clauses(expression: str, nesting: int = 0) -> list[str]:
    expression = unwrapped(expression)
    outer = [token for token, depth in _tokens(expression) if depth == 0]
    cuts = [token for token in outer if token[0] == "&&"]
    if not cuts or nesting > _MAX_NESTING or any(token[0] in ("||", "?") for token in outer):
        return [expression]
    edges = zip([0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(expression)], strict=True)
    return [clause for start, end in edges for clause in clauses(expression[start:end], nesting + 1)]


def unwrapped(expression: str) -> str:
    expression = expression.strip()
    for _ in range(_MAX_NESTING):
        closing = next((token for token, depth in _tokens(expression) if depth == 0 and token[0] == ")"), None)
        if not expression.startswith("(") or not closing or closing.end() != len(expression):
            break
        expression = expression[1:-1].strip()
    return expression


@lru_cache(256)
def topic_of(clause: str) -> Topic | None:
    """A resource only if the clause compares it with the job's request, which is then the thing to change."""
    if re.fullmatch(r'TARGET\.Arch == "\w+"', unwrapped(clause), re.IGNORECASE):
        return "architecture"
    return next((topic for topic, name in RESOURCES.items() if re.search(rf"\bRequest{name}\b", clause, re.I)), None)


def _tokens(expression: str) -> Iterator[tuple[re.Match[str], int]]:
    """Brackets come with the depth outside them."""
    depth = 0
    for token in _TOKEN.finditer(expression):
        depth -= token[0] in (")", "]", "}")
        yield token, depth
        depth += token[0] in ("(", "[", "{")
