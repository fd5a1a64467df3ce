"""Jinja's sandbox, as both prose and commands use it."""

from collections.abc import Callable, Mapping
from functools import cache

from jinja2 import ChainableUndefined, Undefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from knowledge.schema import ValueSpec


class Sandbox:
    def __init__(self, write: Callable[[object], str], filters: Mapping[str, Callable[..., object]]) -> None:
        self.environment = ImmutableSandboxedEnvironment(undefined=ChainableUndefined, finalize=write)
        self.environment.filters.update(filters)
        self._template = cache(self.environment.from_string)
        self._condition = cache(self.environment.compile_expression)

    def render(self, template: str, context: Mapping[str, object]) -> str:
        return self._template(template).render(context) if "{" in template else template

    def holds(self, condition: str, context: Mapping[str, object]) -> bool:
        return bool(self._condition(condition)(**context))


def blank(missing: Undefined, specs: Mapping[str, ValueSpec], unit: str = "") -> str:
    """The marked gap that stands for an unknown value."""
    name = missing._undefined_name or "value"
    word = specs[name].blank if name in specs else name.upper()
    return f"<{word}_{unit}>" if unit else f"<{word}>"
