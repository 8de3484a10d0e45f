"""vibe-kanban: its native server, without the Node wrapper that unpacks it at every start."""

import socket
from pathlib import Path

from .. import cards
from ..client import Client, Reply
from ..sandbox import Process, Sandbox
from . import server


class Vibe:
    def __init__(self, box: Sandbox, folder: Path, size: int) -> None:
        self.box, self.program = box, folder / "vibe-kanban"
        self.process: Process | None = None
        self.first = ""
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = int(free.getsockname()[1])
        box.env |= {"HOST": "127.0.0.1", "PORT": str(self.port), "BROWSER": "/bin/true", "RUST_LOG": "error"}
        # Its clean-up of worktrees that its database does not know could reach those of a real installation.
        box.env["DISABLE_WORKTREE_ORPHAN_CLEANUP"] = "1"
        try:
            server.start(self)
            with self.connect() as client:
                project = {"name": "shop", "git_repo_path": str(box.repo), "use_existing_repo": True}
                self.project = client.call("/api/projects", project).json()["data"]["id"]
            replies, _ = server.file_cards(self, range(size), clients=1)
            self.first = replies[0].json()["data"]["id"]
        finally:
            self.stop()

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    def launch(self) -> Process:
        self.process = self.box.start(self.program)
        return self.process

    def launched(self, process: Process) -> None:
        """The process is the server, so there is nothing to wait for."""

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process = None

    def connect(self) -> Client:
        return Client(self.port)

    def filing(self, card: int) -> tuple[str, object]:
        return "/api/tasks", {"project_id": self.project, "title": cards.title(card), "description": cards.body(card)}

    def read_one(self, client: Client) -> Reply:
        return client.call(f"/api/tasks/{self.first}" if self.first else "/api/projects")

    def read_all(self, client: Client) -> Reply:
        return client.call(f"/api/tasks?project_id={self.project}")
