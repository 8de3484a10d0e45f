"""Moves that cross the SDLC gate, against the nearest that cross none."""

from .. import cards
from ..bench import Bench
from ..table import Comparison, Within
from ..timing import Trial, interleave
from ..tools.agent import NOTE

BODY = f"{cards.body(0)}\n\n## Review\n{NOTE.replace('## ', '### ')}"


def run(bench: Bench) -> None:
    table = Comparison("Gated moves", "With no gate")
    with bench.grid() as grid:

        def new(stage: str) -> Trial:
            return lambda _: grid.run("card", "new", "Gated", "--body", BODY, "--stage", stage).saying(f"in {stage}")

        def move(card: str, stage: str) -> float:
            return grid.run("card", "move", card, stage).saying(f"moved to {stage}")

        def from_inbox(stage: str) -> Trial:
            return lambda _: move(grid.new("Gated", "--body", BODY), stage)

        table.compare("`card new` into Review; into Inbox", interleave(new("review"), new("inbox")), Within())
        times = interleave(from_inbox("review"), from_inbox("close"))
        table.compare("`card move` from Inbox to Review; to Close", times, Within())

        built = grid.new("Built", "--body", BODY, "--stage", "doing")

        def hand_in(turn: int) -> float:
            (grid.home / "worktrees" / built / "work.txt").write_text(cards.body(turn))
            return move(built, "review")

        times = interleave(hand_in, lambda _: move(built, "doing"))
        table.compare("`card move` from Doing to Review, with a snapshot; back", times, Within())
