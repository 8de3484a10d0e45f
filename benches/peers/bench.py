"""What a section is given: the options, and scratch copies of Grid and its peers."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from .sandbox import Sandbox
from .timing import Failed, Missing
from .tools.grid import Grid

Peer = TypeVar("Peer")


@dataclass
class Bench:
    program: Path
    peers: Path
    scratch: Path
    isolated: bool
    cards: list[int] | None
    files: list[int] | None
    kept: ExitStack
    boards: dict[int, Grid] = field(default_factory=dict)

    @contextmanager
    def sandbox(self) -> Iterator[Sandbox]:
        home = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            yield Sandbox(home)
        finally:
            shutil.rmtree(home, ignore_errors=True)

    @contextmanager
    def grid(self, size: int = 0) -> Iterator[Grid]:
        """A running Grid with this many cards in Inbox."""
        with self.sandbox() as box:
            grid = Grid(box, self.program)
            try:
                grid.run("init")
                grid.seed(size)
                yield grid
            finally:
                grid.stop()

    @contextmanager
    def board(self, size: int) -> Iterator[Grid]:
        """The same, but a large one is seeded once and shared, since a few more cards make no difference to it."""
        if size < 10_000:
            with self.grid(size) as grid:
                yield grid
        else:
            if size not in self.boards:
                self.boards[size] = self.kept.enter_context(self.grid(size))
            yield self.boards[size]

    @contextmanager
    def peer(self, name: str, make: Callable[[Sandbox, Path, int], Peer], size: int) -> Iterator[Peer | Missing]:
        """The peer that `scripts/bench` installed under this name, with this many cards."""
        with self.sandbox() as box:
            peer: Peer | Missing
            if not (self.peers / name / "installed").exists():
                peer = Missing("could not be installed")
            elif not self.isolated:
                peer = Missing("not run: no network namespace")
            else:
                try:
                    peer = make(box, self.peers / name, size)
                except Failed as failure:
                    peer = Missing(f"failed: {failure}")
            yield peer
