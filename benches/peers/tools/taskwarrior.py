"""Taskwarrior. A card's body is a user-defined attribute, which `add` can set and a listing need not lay out."""

import time
import uuid
from pathlib import Path

from .. import cards
from ..sandbox import Ran, Sandbox
from ..timing import Trial
from . import tracker
from .tracker import listing, pick

# Whatever Taskwarrior does beyond the verb is off, and its listing has only the columns that Grid's has.
TASKRC = """\
data.location=~/.task
gc=off
hooks=off
recurrence=off
color=off
nag=
journal.info=off
detection=off
defaultwidth=0
verbose=new-id,affected
uda.body.type=string
uda.body.label=Body
report.cards.columns=id,status,project,description.desc
report.cards.filter=
"""


class Taskwarrior:
    def __init__(self, box: Sandbox, folder: Path, size: int) -> None:
        self.box, self.program, self.size = box, folder / "task", size
        box.write(".taskrc", TASKRC)
        # Written directly, since `task import` takes time that grows with the square of the size.
        now = int(time.time())
        lines = (
            f'[body:"{cards.body(card)}" description:"{cards.title(card)}" entry:"{now}" modified:"{now}" '
            f'project:"shop" status:"pending" uuid:"{uuid.uuid4()}"]\n'
            for card in range(size)
        )
        box.write(".task/pending.data", "".join(lines))

    def run(self, *words: str | int) -> Ran:
        return self.box.run(self.program, *words)

    def verbs(self) -> dict[str, Trial]:
        def show(turn: int) -> float:
            card = pick(self.size, turn)
            return self.run(card + 1, "info").saying(cards.title(card), cards.body(card)[:20])

        def new(turn: int) -> float:
            card = self.size + turn
            return self.run("add", cards.title(card), "project:shop", f"body:{cards.body(card)}").saying("Created task")

        return {
            tracker.LS: lambda _: listing(self.run("cards"), self.size),
            tracker.SHOW: show,
            tracker.SEARCH: lambda _: self.run(f"body.has:{cards.RARE_WORD}", "cards").saying(*tracker.RARE_TITLES),
            tracker.SEARCH_COMMON: lambda _: listing(
                self.run(f"body.has:{cards.COMMON_WORD}", f"limit:{tracker.SEARCH_LIMIT}", "cards"),
                tracker.SEARCH_LIMIT,
            ),
            tracker.STATUS: lambda _: self.run("count").saying(str(self.size)),
            tracker.MOVE: lambda turn: self.run(pick(self.size, turn) + 1, "done").saying("Completed 1 task"),
            tracker.NEW: new,
        }
