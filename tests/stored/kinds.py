"""Finds in the source each type that is read back from Redis."""

import ast
import re
from importlib import import_module
from typing import get_args

from msgspec import Struct

from tests.support import REPOSITORY

# Each call that reads, and which of its arguments names the type.
_READING = re.compile(r"(?:store\.(get|field|fields|entries|all_entries)|memory\.(recall)|queue\.(task))$")
_PLACE = {"field": 2, "recall": 2}


def records_in(kind):
    """`Watch` for `list[Watch]`."""
    own = {kind} if isinstance(kind, type) and issubclass(kind, Struct) else set()
    return own.union(*map(records_in, get_args(kind)))


def stored_records():
    found = set()
    for path in (path for package in ("bot/desk", "handlers") for path in (REPOSITORY / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and (call := _READING.search(ast.unparse(node.func))):
                module = import_module(".".join(path.relative_to(REPOSITORY).with_suffix("").parts))
                written = ast.unparse(node.args[_PLACE.get(call[call.lastindex], 1)])
                if written != "kind":
                    found |= records_in(eval(written, vars(module)))
    return found
