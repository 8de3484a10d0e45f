"""The verbs that are compared on the command line."""

from typing import Protocol

from .. import cards
from ..sandbox import Ran
from ..timing import Missing, Trial, require

NEW, LS, SHOW, MOVE, STATUS = "`card new`", "`card ls`", "`card show`", "`card move`", "`status`"
SEARCH, SEARCH_COMMON = "`card search`, a rare word", "`card search`, a common word"
# Reads come first, so that they see the board at its stated size.
VERBS = [LS, SHOW, SEARCH, SEARCH_COMMON, STATUS, MOVE, NEW]
SEARCH_LIMIT = 50
NO_SUCH_VERB = Missing("has no such verb")
RARE_TITLES = [cards.title(card) for card in cards.RARE_CARDS]


class Tracker(Protocol):
    def verbs(self) -> dict[str, Trial]: ...


def trial(tracker: Tracker | Missing, verb: str) -> Trial | Missing:
    return tracker if isinstance(tracker, Missing) else tracker.verbs().get(verb, NO_SUCH_VERB)


def pick(size: int, turn: int) -> int:
    """A different card in each round, from all over the board."""
    return (size // 2 + turn * 7919) % size


def listing(ran: Ran, wanted: int) -> float:
    found = cards.count(ran.output)
    require(found == wanted, f"`{ran.command}` listed {found} cards, not {wanted}")
    return ran.seconds
