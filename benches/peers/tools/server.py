"""What is compared over HTTP."""

import time
from contextlib import ExitStack, suppress
from typing import Protocol

from .. import cards
from ..client import Client, Reply, burst
from ..sandbox import Process
from ..timing import Failed, require

CLIENTS = 16


class Server(Protocol):
    @property
    def pid(self) -> int: ...
    def launch(self) -> Process: ...
    def launched(self, process: Process) -> None: ...
    def stop(self) -> None: ...
    def connect(self) -> Client: ...
    def filing(self, card: int) -> tuple[str, object]: ...
    def read_one(self, client: Client) -> Reply: ...
    def read_all(self, client: Client) -> Reply: ...


def file_cards(server: Server, numbers: range, clients: int = CLIENTS) -> tuple[list[Reply], float]:
    """The replies, and the seconds from the first request to the last reply."""
    with ExitStack() as stack:
        connected = [stack.enter_context(server.connect()) for _ in range(clients)]
        requests = [connected[0].encode(*server.filing(card)) for card in numbers]
        began = time.perf_counter()
        return burst(connected, requests), time.perf_counter() - began


def start(server: Server) -> float:
    """The seconds until it first answers a read, which a health check would not prove it can."""
    process = server.launch()
    try:
        while time.perf_counter() < process.began + 60:
            with suppress(OSError, ValueError, Failed), server.connect() as client:
                if server.read_one(client).status == 200:
                    return time.perf_counter() - process.began
            time.sleep(0.0005)
        raise Failed("it did not answer within a minute of starting")
    finally:
        server.launched(process)


def listed(reply: Reply) -> int:
    require(reply.status == 200, f"a listing got HTTP {reply.status}")
    return cards.count(reply.body.decode())
