"""An agent that takes no time, and the owner who sees its cards through."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..client import Client
from ..timing import Failed, require
from .grid import Grid

NOTE = "## Needs your eyes\nnone\n## Assumptions\nnone\n## What changed\nA file.\n## How to test\nRead it.\n"
SCRIPT = Path(__file__).with_name("agent.sh")


def events(client: Client) -> Iterator[Any]:
    client.send(client.encode("/api/events?since=0"))
    require(client.head()[0] == 200, "the event stream was refused")
    pending = b""
    for chunk in iter(client.chunk, b""):
        *lines, pending = (pending + chunk).split(b"\n")
        yield from (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))


class Owner:
    """Follows the event stream, so as to act the moment a card is ready without polling for it."""

    def __init__(self, grid: Grid, client: Client, before_agent: str = "") -> None:
        self.grid, self.events = grid, events(client)
        grid.box.write("note.md", NOTE)
        # No peer has one, and the script reports through a file outside its worktree.
        grid.run("settings", "set", "sandbox", "off")
        grid.run("settings", "set", "runtime", "command")
        grid.run("settings", "set", "agent.command", f"{before_agent}sh '{SCRIPT}'")

    def until(self, card: str, event: str, **detail: str) -> float:
        wanted = {"event": event, **detail}
        for seen in self.events:
            require(seen["detail"]["event"] != "held", f"{seen['card']} was {seen['summary']}")
            if seen["card"] == card and wanted.items() <= seen["detail"].items():
                return time.perf_counter()
        raise Failed("the event stream ended")

    def see_through(self, card: str, reviewer: bool = False) -> list[float]:
        """The moments at which the card left Inbox, was handed in, landed and closed."""
        began = time.perf_counter()
        self.grid.run("card", "move", card, "prepare")
        self.until(card, "turn_ended", role="planner")
        self.grid.run("plan", "approve", card)
        handed_in = self.until(card, "moved", to="review")
        if reviewer:
            self.until(card, "turn_ended", role="reviewer")
        self.grid.run("review", "approve", card)
        return [began, handed_in, self.until(card, "landed"), self.until(card, "moved", to="close")]
