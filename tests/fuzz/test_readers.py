import random

import pytest

from tests.fuzz.mangling import mangled, multiplied, repetitive
from tests.fuzz.readers import READERS, outcome
from tests.fuzz.shapes import SHAPES

# Each of these loads knowledge afresh.
SLOW = ("batch", "site values", "site entry", "site wording", "site rules")


@pytest.mark.parametrize("name", READERS)
def test_damaged_input_gets_an_answer_or_a_refusal(name):
    reader, chance = READERS[name], random.Random(name)
    samples = reader.samples()
    for _ in range(25 if name == "explain" else 2 if name in SLOW else 8):
        texts = [mangled(chance, samples) for _ in range(5)]
        texts += [grow(chance, samples)(5000) for grow in (repetitive, multiplied)]
        assert [text for text in texts if not outcome(reader, text)] == []


@pytest.mark.parametrize("name", READERS)
def test_the_samples_are_ones_that_their_reader_takes(name):
    reader = READERS[name]
    assert not isinstance(outcome(reader, reader.samples()[0]), Exception)


@pytest.mark.parametrize(("name", "shape"), [(name, shape) for name in SHAPES for shape in SHAPES[name]])
def test_each_shape_gets_an_answer_or_a_refusal(name, shape):
    assert outcome(READERS[name], SHAPES[name][shape](60))
