"""Scores every cause for a text."""

from contextlib import suppress
from pathlib import Path

from bot.understanding import arrays
from bot.understanding.corpus import corpus_of
from bot.understanding.wording import likeness
from knowledge.library import Library


class Classifier:
    def __init__(self, library: Library, data_dir: Path) -> None:
        corpus, path = corpus_of(library), data_dir / "understanding" / "wording.npz"
        fitted = arrays.load(path, corpus.digest)
        if fitted is None:
            from bot.understanding.fitting import fit

            fitted = fit(corpus)
            with suppress(OSError):
                arrays.save(path, corpus.digest, fitted)
        self._fit = fitted

    def scores(self, text: str) -> dict[str, float]:
        votes = self._fit["votes"]
        return dict(
            zip(self._fit["causes"].tolist(), (likeness(text, self._fit, len(votes)) @ votes).tolist(), strict=True)
        )
