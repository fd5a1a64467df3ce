import random

import pytest

from bot import InputError
from tests.fuzz.mangling import mangled, repetitive
from tests.support import explain


def outcome(text):
    try:
        return explain(text)["text"]
    except InputError as refusal:
        return refusal.key


@pytest.mark.parametrize("seed", range(8))
def test_damaged_input_gets_an_answer_or_a_refusal(seed):
    chance = random.Random(seed)
    assert all(outcome(mangled(chance)) for _ in range(40))
    assert all(outcome(repetitive(chance)(5000)) for _ in range(10))
