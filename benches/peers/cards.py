"""The cards that every tool is given: the same on each run, with word frequencies like those of prose."""

import itertools
import random

BODY_BYTES = 1024
RARE_WORD = "quixotry"
RARE_CARDS = range(5, 100, 10)
"""The cards that have the rare word, so that a search finds as many on a board of any size."""

_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvw" for vowel in "aeiou"]
_random = random.Random(0)
_WORDS = ["".join(_random.choices(_SYLLABLES, k=_random.randint(2, 4))) for _ in range(20_000)]
_ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
COMMON_WORD = _WORDS[0]
"""Nearly every card has it."""


def title(card: int) -> str:
    return f"Job{card:06} " + " ".join(random.Random(-card).choices(_WORDS, k=3))


def body(card: int) -> str:
    words = random.Random(card).choices(_WORDS, cum_weights=_ZIPF, k=BODY_BYTES // 5)
    if card in RARE_CARDS:
        words[50] = RARE_WORD
    return " ".join(words)[: BODY_BYTES - 1].rstrip() + "."


def count(listing: str) -> int:
    """How many titles a listing has."""
    return listing.count("Job")
