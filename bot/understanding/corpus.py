"""What the classifier learns from: the phrasings, and the entries' own words."""

import hashlib
import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from knowledge.library import Library
from knowledge.schema import OffTopic, Wording

OFF_TOPIC = "none"

_TEMPLATE_CODE = re.compile(r"\{[{%#][^{}]*[}%#]\}|`")


class Corpus(Struct, frozen=True):
    texts: tuple[str, ...]
    causes: tuple[str, ...]
    """One for each text."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()


def corpus_of(library: Library) -> Corpus:
    examples = dict.fromkeys(example for lang in library.language_codes for example in _examples(library, lang))
    return Corpus(tuple(text for text, _ in examples), tuple(cause for _, cause in examples))


def _examples(library: Library, lang: str) -> Iterator[tuple[str, str]]:
    for cause in library.cause_ids:
        if wording := library.wording(cause, lang):
            yield from ((text, cause) for text in (*wording.phrasings, *_own_words(wording)) if text.strip())
    yield from ((text, OFF_TOPIC) for text in library.load(f"languages/{lang}/off-topic.toml", OffTopic).phrasings)


def _own_words(wording: Wording) -> Iterator[str]:
    for template in (wording.title, wording.explanation):
        yield " ".join(_TEMPLATE_CODE.sub(" ", template).split())
