"""Which language a person wrote in."""

import re
from collections.abc import Mapping

from knowledge.schema import FALLBACK_LANGUAGE, Language

_WORD = re.compile(r"[^\W\d_]+")
_QUOTED = re.compile(r'"[^"\n]{1,300}"|`[^`\n]{1,300}`|«[^»\n]{1,300}»|(?<!\S)(?=[^\s/]*+/\S+?/)\S++')


def language_of(prose: str, languages: Mapping[str, Language]) -> str | None:
    """None if the words do not show it."""
    return _best(_QUOTED.sub(" ", prose), languages) or _best(prose, languages)


def _best(prose: str, languages: Mapping[str, Language]) -> str | None:
    words = _WORD.findall(prose.lower())
    scores = {code: _score(words, language) for code, language in languages.items()}
    # Error messages are English, so English words also turn up among those of every other language.
    scores[FALLBACK_LANGUAGE] *= 0.45
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _score(words: list[str], language: Language) -> float:
    letters, common = re.compile(language.letters or "(?!)"), set(language.common_words)
    own = [word for word in words if word in common or letters.search(word)]
    # Only about a third of a sentence's words are common ones, but all are in its script.
    return len(own) * (1 if common else 0.5)
