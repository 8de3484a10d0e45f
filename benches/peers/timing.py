"""Interleaved medians."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

ROUNDS = 31


class Failed(Exception):
    """A program failed, or did not do the work that it was timed for."""


@dataclass(frozen=True)
class Missing:
    """Stands where a figure would, and says why there is none."""

    why: str


Figure = float | Missing
Trial = Callable[[int], float]
"""Does the work once, checks it, and returns the seconds it took. It is given the round, counted from 0."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


def interleave(ours: Trial, *theirs: Trial | Missing, rounds: int = ROUNDS, seconds: float = 4) -> list[Figure]:
    """Each trial's median, after one round to warm up.

    Slow trials get fewer rounds: as few as five to fit in `seconds`, and as few as one to fit in five times that.
    """
    trials = [ours, *theirs]
    times: list[list[float]] = [[] for _ in trials]
    began = time.monotonic()
    for turn in range(1 + rounds):
        if turn > 1 and time.monotonic() - began > (seconds if turn > 5 else 5 * seconds):
            break
        for index, trial in enumerate(trials):
            try:
                if not isinstance(trial, Missing):
                    times[index].append(trial(turn))
            except Failed as failure:
                if index == 0:
                    raise
                trials[index] = Missing(f"failed: {failure}")
    return [
        trial if isinstance(trial, Missing) else statistics.median(taken[1:])
        for trial, taken in zip(trials, times, strict=True)
    ]
