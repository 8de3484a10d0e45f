"""Grid, with a home and a port of its own."""

import json
from pathlib import Path

from .. import cards, procfs
from ..client import Client, Reply
from ..sandbox import Process, Ran, Sandbox
from ..timing import Trial
from . import tracker
from .server import file_cards
from .tracker import listing, pick


class Grid:
    def __init__(self, box: Sandbox, program: Path) -> None:
        self.box, self.program, self.home = box, program, box.home / "grid"
        self.seeded: list[int] = []
        """Each seeded card's number. They are filed side by side, so not in order."""
        self.size = 0
        box.env |= {"GRID_HOME": str(self.home), "GRID_PORT": "0"}

    def run(self, *words: str | Path | int) -> Ran:
        return self.box.run(self.program, *words)

    def stop(self) -> None:
        self.run("stop")

    def daemon(self, key: str) -> int:
        return int(json.loads((self.home / "daemon.json").read_text())[key])

    @property
    def pid(self) -> int:
        return self.daemon("pid")

    def connect(self) -> Client:
        return Client(self.daemon("port"), (self.home / "active-token").read_text().strip())

    def filing(self, card: int) -> tuple[str, object]:
        return "/api/card/new", {"title": cards.title(card), "body": cards.body(card), "project": "shop"}

    def seed(self, size: int) -> None:
        replies, _ = file_cards(self, range(size))
        self.seeded, self.size = [reply.json()["card"]["number"] for reply in replies], size
        if size:
            procfs.settle(self.pid)

    def new(self, title: str, *flags: str | int) -> str:
        """Files a card, and returns its slug."""
        return str(json.loads(self.run("card", "new", title, *flags, "--json").output)["data"]["card"]["slug"])

    def launch(self) -> Process:
        return self.box.start(self.program, "start")

    def launched(self, process: Process) -> None:
        process.finish()

    def read_one(self, client: Client) -> Reply:
        return client.call("/api/card/show?card=1")

    def read_all(self, client: Client) -> Reply:
        return client.call("/api/card/ls")

    def verbs(self) -> dict[str, Trial]:
        def show(turn: int) -> float:
            card = pick(len(self.seeded), turn)
            return self.run("card", "show", self.seeded[card]).saying(cards.body(card))

        def move(turn: int) -> float:
            return self.run("card", "move", self.seeded[pick(len(self.seeded), turn)], "close").saying("moved to close")

        def new(_: int) -> float:
            card = self.size
            self.size += 1
            return self.run("card", "new", cards.title(card), "--body", cards.body(card)).saying("filed in inbox")

        return {
            tracker.LS: lambda _: listing(self.run("card", "ls"), self.size),
            tracker.SHOW: show,
            tracker.SEARCH: lambda _: self.run("card", "search", cards.RARE_WORD).saying(*tracker.RARE_TITLES),
            tracker.SEARCH_COMMON: lambda _: listing(
                self.run("card", "search", cards.COMMON_WORD), tracker.SEARCH_LIMIT
            ),
            tracker.STATUS: lambda _: self.run("status").saying("gridd is running · "),
            tracker.MOVE: move,
            tracker.NEW: new,
        }
