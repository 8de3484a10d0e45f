"""A keep-alive HTTP client on a bare socket. `http.client` takes longer to parse a reply than a server to make it."""

import json
import select
import socket
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from .timing import Failed, require

PATIENCE = 120


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    seconds: float

    def json(self) -> Any:
        require(self.status == 200, f"HTTP {self.status}: {self.body[:200].decode(errors='replace')}")
        return json.loads(self.body)


class Client:
    def __init__(self, port: int, token: str = "") -> None:
        self.headers = f"Host: 127.0.0.1:{port}\r\n" + (f"Authorization: Bearer {token}\r\n" if token else "")
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.settimeout(PATIENCE)
        self.reader = self.socket.makefile("rb", 1 << 16)
        self.sent = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.reader.close()
        self.socket.close()

    def encode(self, path: str, body: object = None) -> bytes:
        """A POST if there is a body, and otherwise a GET."""
        if body is None:
            return f"GET {path} HTTP/1.1\r\n{self.headers}\r\n".encode()
        text = json.dumps(body)
        content = f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n"
        return f"POST {path} HTTP/1.1\r\n{self.headers}{content}\r\n{text}".encode()

    def call(self, path: str, body: object = None) -> Reply:
        self.send(self.encode(path, body))
        return self.receive()

    def send(self, request: bytes) -> None:
        self.sent = time.perf_counter()
        self.socket.sendall(request)

    def receive(self) -> Reply:
        status, length = self.head()
        body = b"".join(iter(self.chunk, b"")) if length is None else self.reader.read(length)
        return Reply(status, body, time.perf_counter() - self.sent)

    def head(self) -> tuple[int, int | None]:
        """The status, and the body's length unless it comes in chunks."""
        status, length = int(self.line()[9:12]), None
        while (line := self.line()) != b"\r\n":
            if line[:15].lower() == b"content-length:":
                length = int(line[15:])
        return status, length

    def chunk(self) -> bytes:
        return self.reader.read(int(self.line(), 16) + 2)[:-2]

    def line(self) -> bytes:
        try:
            line = self.reader.readline()
        except OSError as error:
            raise Failed(f"the server did not answer: {error}") from error
        require(line, "the server closed the connection")
        return line


def burst(clients: list[Client], requests: Iterable[bytes]) -> list[Reply]:
    """Keeps one request in flight on each client, from one thread. The replies are in the order of the requests."""
    waiting = enumerate(requests)
    flying: dict[socket.socket, tuple[int, Client]] = {}
    replies: dict[int, Reply] = {}

    def feed(client: Client) -> None:
        if following := next(waiting, None):
            flying[client.socket] = following[0], client
            client.send(following[1])

    for client in clients:
        feed(client)
    while flying:
        ready = select.select(list(flying), [], [], PATIENCE)[0]
        require(ready, "the server stopped answering")
        for index, client in map(flying.pop, ready):
            replies[index] = client.receive()
            feed(client)
    return [replies[index] for index in range(len(replies))]
