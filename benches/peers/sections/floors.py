"""What no design can go below on this machine."""

import os
import platform
import socket
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .. import cards
from ..bench import Bench
from ..table import Table, cell
from ..timing import Trial, interleave, require
from ..tools.server import CLIENTS


@contextmanager
def commits(path: Path) -> Iterator[Trial]:
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE cards (body)")

        def commit(turn: int) -> float:
            body, began = cards.body(turn), time.perf_counter()
            database.execute("INSERT INTO cards VALUES (?)", [body])
            return time.perf_counter() - began

        yield commit


@contextmanager
def filings(folder: Path) -> Iterator[Trial]:
    """The seconds for each card, where 16 share a commit: a file renamed into place, a row, and its words indexed."""
    folder.mkdir()
    with closing(sqlite3.connect(folder / "cards.db")) as database:
        database.executescript("""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            CREATE TABLE cards (body); CREATE VIRTUAL TABLE words USING fts5 (body, content = '')
        """)

        def file(turn: int) -> float:
            bodies = {f"{folder}/{card}": cards.body(card) for card in range(turn * CLIENTS, (turn + 1) * CLIENTS)}
            began = time.perf_counter()
            for name, body in bodies.items():
                staged = os.open(f"{name}.new", os.O_WRONLY | os.O_CREAT | os.O_EXCL)
                os.write(staged, body.encode())
                os.close(staged)
                os.rename(f"{name}.new", name)
            for table in ("cards", "words"):
                database.executemany(f"INSERT INTO {table} VALUES (?)", [[body] for body in bodies.values()])
            database.commit()
            return (time.perf_counter() - began) / CLIENTS

        yield file


@contextmanager
def round_trips() -> Iterator[Trial]:
    """To `cat`, so that another process has to wake, as a daemon does."""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as near:
        with server.accept()[0] as far:
            echo = subprocess.Popen(["cat"], stdin=far.fileno(), stdout=far.fileno())

        def round_trip(_: int) -> float:
            began = time.perf_counter()
            near.send(b"x")
            require(near.recv(1), "the echo ended")
            return time.perf_counter() - began

        try:
            yield round_trip
        finally:
            echo.kill()
            echo.wait()


def run(bench: Bench) -> None:
    machine = f"{platform.system()} {platform.machine()}, {len(os.sched_getaffinity(0))} cores"
    table = Table("Floors", "Work", "Time", note=f"{machine}, with a load average of {os.getloadavg()[0]:.1f}.")
    with (
        bench.grid() as grid,
        grid.connect() as client,
        commits(grid.box.home / "floor.db") as commit,
        filings(grid.box.home / "floor") as filing,
        round_trips() as round_trip,
    ):

        def health(_: int) -> float:
            reply = client.call("/_health")
            reply.json()
            return reply.seconds

        floors: dict[str, Trial] = {
            "Starting `/bin/true`": lambda _: grid.box.run("/bin/true").seconds,
            "`grid version`": lambda _: grid.run("version").saying("grid "),
            "A durable SQLite commit of 1 KB": commit,
            f"Storing and indexing a card and its file, {CLIENTS} to a commit": filing,
            "A loopback round trip": round_trip,
            "`GET /_health` on an open connection": health,
        }
        for work, figure in zip(floors, interleave(*floors.values(), rounds=201), strict=True):
            table.row(work, cell(figure))
