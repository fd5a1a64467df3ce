"""Reads a template without running it: the values that it uses, and its faults."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from jinja2 import Environment, TemplateError, nodes

from knowledge.sandbox import Sandbox

CONDITION_NAMES = {"state", "scheduler", "case", "stderr_seen", "version_at_least", "site"}
DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_PARSER = Environment()


@cache
def _nodes(template: str) -> tuple[nodes.Node, ...]:
    return tuple(_PARSER.parse(template).find_all(nodes.Expr)) if "{" in template else ()


@cache
def names_in(template: str) -> tuple[str, ...]:
    names = [node for node in _nodes(template) if isinstance(node, nodes.Name)]
    own = {name.name for name in names if name.ctx != "load"} | {"loop", *_PARSER.globals}
    return tuple(sorted({name.name for name in names} - own))


def as_template(condition: str | None) -> str:
    return f"{{% if {condition} %}}{{% endif %}}" if condition else ""


def faults(template: str, sandbox: Sandbox, known: Collection[str], site: Collection[str]) -> Iterator[str]:
    if DIRECTION_MARKS.search(template):
        yield "holds a direction mark"
    try:
        names = names_in(template)
    except (TemplateError, RecursionError, ValueError) as error:
        yield f"bad template: {error}"
        return
    yield from (f"unknown placeholder `{name}`" for name in names if name not in known and name not in CONDITION_NAMES)
    for node in _nodes(template):
        match node:
            case nodes.Filter(name=name) if name not in sandbox.environment.filters:
                yield f"unknown filter `{name}`"
            case nodes.Test(name=name) if name not in sandbox.environment.tests:
                yield f"unknown test `{name}`"
            case (
                nodes.Getattr(node=nodes.Name(name="site"), attr=name)
                | nodes.Getitem(node=nodes.Name(name="site"), arg=nodes.Const(value=name))
            ) if name not in site:
                yield f"unknown placeholder `site.{name}`: it is not set in site.toml"
