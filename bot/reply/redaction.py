"""Masks secrets. Every value passes through here on its way into an answer."""

import re
from collections.abc import Mapping
from typing import TypeVar

from bot.model import Detail

V = TypeVar("V")

MASK = "<SECRET>"
_NAME = r"(?:token|secret|passw(?:or)?d|(?:api|access|private|secret)[_-]?key|credentials?|signature|authz|(?<=[?&])sig)(?![a-z])"
# In each pattern the first group is kept, and the rest of the match is masked.
_SECRETS = (
    r"(://)[^/\s@]{1,300}+(?=@)",
    rf"(?i)({_NAME}[\w-]{{0,30}}[\"']?(?: ?= ?|\": ?)[\"']?)(?!<)[^\s\"'&;,)]++",
    rf"(?i)(--[\w-]{{0,30}}?{_NAME} +|(?:password|api[_-]?key|secret): )(?!<)[^\s\"']++",
    r"(?i)((?:Bearer|Authorization: (?:Basic|token)) +)[\w.~+/=-]{12,}+",
    r"()\beyJ(?:(?!-eyJ)[\w-]){8,}+\.[\w-]{4,}+\.[\w-]*+",
    r"()\b(?:AKIA[A-Z0-9]{16}|gh[pousr]_\w{20,}+|github_pat_\w{20,}+|glpat-[\w-]{16,}+|x(?:ox[a-z]|app)-[\w-]{10,}+|(?:hf_|sk-)[\w-]{20,}+|syt_\w{16,}+)",
    r"()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?s:(?:(?!-----).){0,20000}+)(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
)
_HINT = re.compile(r"://|[=:]|--|eyJ|AKIA|gh._|_pat_|glpat-|xox|xapp-|hf_|sk-|syt_|Bearer", re.IGNORECASE)
_ARGUMENTS = r"( with arguments ).*?(?=: \(errno|$)"


def masked(text: str) -> str:
    for pattern in _SECRETS if _HINT.search(text) else ():
        text = re.sub(pattern, rf"\1{MASK}", text)
    return text


def masked_values(values: Mapping[str, V], detail: Detail) -> dict[str, V | str]:
    def safe(text: str) -> str:
        return masked(text if detail == "full" else re.sub(_ARGUMENTS, r"\1…", text))

    return {name: safe(value) if isinstance(value, str) else value for name, value in values.items()}
