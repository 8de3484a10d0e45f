"""The daemon against another board's server: starting, memory, and reads and writes over HTTP."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from .. import cards, procfs
from ..bench import Bench
from ..client import Client
from ..table import Comparison, Faster, Within, mib, number
from ..timing import ROUNDS, Figure, Missing, interleave, require
from ..tools import server
from ..tools.server import CLIENTS, Server
from ..tools.vibe import Vibe

SIZE = 1_000
BURST = 1_000
MEMORY = {"Rss": ("RSS", 0.5), "Pss": ("PSS", None), "Anonymous": ("anonymous", None)}


def restart(one: Server, _: int) -> float:
    one.stop()
    return server.start(one)


def create_together(one: Server, turn: int) -> float:
    """The seconds for each card that was created. A refused request costs its time and counts for nothing."""
    first = 2 * SIZE + turn * BURST
    replies, seconds = server.file_cards(one, range(first, first + BURST))
    created = sum(cards.title(card).encode() in reply.body for card, reply in enumerate(replies, first))
    require(created if isinstance(one, Vibe) else created == BURST, f"it created {created} of {BURST} cards")
    procfs.settle(one.pid)
    return seconds / created


def run(bench: Bench) -> None:
    note = f"At {SIZE:,} cards. vibe-kanban's listing has each card's body, and Grid's does not."
    table = Comparison("Over HTTP", "vibe-kanban", note)
    with bench.peer("vibe", Vibe, SIZE) as vibe, bench.grid(SIZE) as grid, ExitStack() as stack:
        running: list[Server] = [grid]
        if not isinstance(vibe, Missing):
            stack.callback(vibe.stop)
            running.append(vibe)

        def both(work: Callable[[Server, int], float], rounds: int = ROUNDS) -> list[Figure]:
            nonlocal vibe
            theirs = vibe if isinstance(vibe, Missing) else partial(work, vibe)
            figures = interleave(partial(work, grid), theirs, rounds=rounds)
            if isinstance(figures[1], Missing):
                vibe, running[1:] = figures[1], []
            return figures

        def memory(when: str) -> None:
            procfs.settle(*(one.pid for one in running))
            for field, (name, goal) in MEMORY.items():
                theirs = vibe if isinstance(vibe, Missing) else procfs.memory(vibe.pid, field)
                table.compare(f"Idle {name}, {when}", [procfs.memory(grid.pid, field), theirs], Within(goal), mib)

        def list_all(one: Server, _: int) -> float:
            reply = one.read_all(clients[one])
            require(server.listed(reply) == SIZE, f"it listed {server.listed(reply)} cards")
            return reply.seconds

        def create(one: Server, turn: int) -> float:
            reply = clients[one].call(*one.filing(SIZE + turn))
            require(cards.title(SIZE + turn) in str(reply.json()), "it created no card")
            return reply.seconds

        os.sync()
        table.compare("Start to first answer", both(restart, 15), Within(0.5))
        memory("after a start")
        clients: dict[Server, Client] = {one: stack.enter_context(one.connect()) for one in running}
        table.compare(f"List {SIZE:,}", both(list_all), Faster(2))
        table.compare("Create", both(create, 101), Faster(2))
        memory("after those requests")
        rates = both(create_together, 3)
        table.compare(f"Creates, {CLIENTS} clients", rates, Faster(10), lambda each: f"{number(1 / each)} a second")
