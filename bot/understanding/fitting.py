"""Kernel ridge regression from the training texts to their causes."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csc_array

from bot.understanding.arrays import Arrays, Floats
from bot.understanding.corpus import Corpus
from bot.understanding.wording import index_of

_RIDGE = 1.0
_ROUNDS = 10


def fit(corpus: Corpus) -> Arrays:
    index = index_of(corpus.texts)
    causes, labels = np.unique(corpus.causes, return_inverse=True)
    targets = np.eye(len(causes), dtype=np.float32)[labels]
    table = csc_array((index["weights"], index["rows"], index["starts"]))
    shared = table[:, np.diff(index["starts"]) > 1]
    diagonal = (1 + _RIDGE - shared.power(2).sum(axis=1))[:, None]
    return index | {"causes": causes, "votes": _solved(lambda x: shared @ (shared.T @ x) + diagonal * x, targets)}


def _solved(times: Callable[[Floats], Floats], targets: Floats) -> Floats:
    """Conjugate gradients, for all columns at once."""
    solution, rest, direction = np.zeros_like(targets), targets.copy(), targets.copy()
    error = np.square(rest).sum(axis=0)
    for _ in range(_ROUNDS):
        image = times(direction)
        step = error / np.maximum((direction * image).sum(axis=0), 1e-20)
        solution += step * direction
        rest -= step * image
        error, previous = np.square(rest).sum(axis=0), error
        direction = rest + error / np.maximum(previous, 1e-20) * direction
    return solution
