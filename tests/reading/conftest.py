import random
from itertools import accumulate

import pytest

_letters = random.Random(0)
WORDS = ["".join(_letters.choices("bcdfgklmnprtvaeiou", k=7)) for _ in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


@pytest.fixture
def prose():
    """Made-up text whose vocabulary grows as real text's does, unless it is held to a few words."""

    def write(seed, length=150, vocabulary=None):
        choices = random.Random(str(seed)).choices
        if vocabulary:
            return " ".join(choices(WORDS[:vocabulary], k=length))
        return " ".join(choices(WORDS, cum_weights=ZIPF, k=length))

    return write
