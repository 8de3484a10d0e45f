"""grain-kit, with its smallest kind of task. It has no search, and neither takes a body nor shows one."""

import shutil
from pathlib import Path

from .. import cards
from ..sandbox import Ran, Sandbox
from ..timing import Trial, require
from . import tracker
from .tracker import pick


def task_id(card: int) -> str:
    return f"TASK-{card + 1:04}"


class Grain:
    def __init__(self, box: Sandbox, folder: Path, size: int) -> None:
        require(size < 9_900, "its ids have four digits")
        self.box, self.program, self.size = box, folder / "bin/grain", size
        self.run("init", "--name", "shop")
        # Creating each would take minutes, so the rest are copies of one that it wrote.
        self.create(0, "TITLE")
        [first] = (box.repo / "tasks").glob("P1-*")
        heading = (first / "task.md").read_text().partition("## Objective")[0]
        results = (first / "results.md").read_text()
        shutil.rmtree(first)
        for card in range(size):
            packet = f"shop/tasks/P1-T{card + 1:02}-{task_id(card)}"
            text = heading.replace(task_id(0), task_id(card)).replace("TITLE", cards.title(card))
            box.write(f"{packet}/task.md", f"{text}## Objective\n{cards.body(card)}\n")
            box.write(f"{packet}/results.md", results)

    def run(self, *words: str | int) -> Ran:
        return self.box.run(self.program, *words)

    def create(self, card: int, title: str) -> float:
        ran = self.run("task", "create", "--simple", "--phase", 1, "--task-num", card + 1, "--title", title)
        return ran.saying("task create: ok", task_id(card))

    def verbs(self) -> dict[str, Trial]:
        def task(turn: int) -> str:
            return task_id(pick(self.size, turn))

        return {
            tracker.LS: lambda _: self.run("task", "list").saying(f"({self.size} packets)"),
            tracker.SHOW: lambda turn: self.run("task", "show", task(turn)).saying("task show: ok", task(turn)),
            tracker.STATUS: lambda _: self.run("status").saying("Tasks:"),
            tracker.MOVE: lambda turn: self.run("task", "status", task(turn), "--status", "ready").saying("->  ready"),
            tracker.NEW: lambda turn: self.create(self.size + turn, cards.title(self.size + turn)),
        }
