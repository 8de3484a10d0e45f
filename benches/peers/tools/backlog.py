"""backlog.md: its native program, without the Node wrapper, and with its scans of git branches off."""

from pathlib import Path

from .. import cards
from ..sandbox import Ran, Sandbox
from ..timing import Trial
from . import tracker
from .tracker import listing, pick


class Backlog:
    def __init__(self, box: Sandbox, folder: Path, size: int) -> None:
        self.box, self.program, self.size = box, folder / "backlog", size
        self.run("init", "shop", "--defaults", "--integration-mode", "none")
        for scan in ("checkActiveBranches", "remoteOperations"):
            self.run("config", "set", scan, "false")
        # Creating each would take minutes, so the rest are copies of one that it wrote.
        self.run("task", "create", "TITLE", "--description", "BODY")
        [first] = (box.repo / "backlog/tasks").iterdir()
        template = first.read_text()
        first.unlink()
        for card in range(size):
            title = cards.title(card)
            text = template.replace("TASK-1", f"TASK-{card + 1}").replace("TITLE", title)
            path = first.with_name(f"task-{card + 1} - {title.replace(' ', '-')}.md")
            path.write_text(text.replace("BODY", cards.body(card)))

    def run(self, *words: str | int) -> Ran:
        return self.box.run(self.program, *words)

    def verbs(self) -> dict[str, Trial]:
        def show(turn: int) -> float:
            card = pick(self.size, turn)
            return self.run("task", "view", card + 1, "--plain").saying(cards.body(card))

        def search(_: int) -> float:
            ran = self.run("search", cards.RARE_WORD, "--type", "task", "--limit", tracker.SEARCH_LIMIT, "--plain")
            return ran.saying(*tracker.RARE_TITLES)

        def move(turn: int) -> float:
            return self.run("task", "edit", pick(self.size, turn) + 1, "--status", "Done").saying("Updated task")

        def new(turn: int) -> float:
            card = self.size + turn
            ran = self.run("task", "create", cards.title(card), "--description", cards.body(card))
            return ran.saying(f"TASK-{card + 1}")

        return {
            tracker.LS: lambda _: listing(self.run("task", "list", "--plain"), self.size),
            tracker.SHOW: show,
            tracker.SEARCH: search,
            tracker.STATUS: lambda _: self.run("overview").saying(f"Total Tasks: {self.size}"),
            tracker.MOVE: move,
            tracker.NEW: new,
        }
