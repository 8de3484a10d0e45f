"""A scratch home with a cleared environment, and the timing of processes in it."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from .timing import Failed, require

GIT_CONFIG = """\
[user]
name = Bench
email = bench@example.com
[gc]
auto = 0
"""


@dataclass(frozen=True)
class Ran:
    command: str
    seconds: float
    output: str

    def saying(self, *wanted: str) -> float:
        """The time, if the output shows that the work was done."""
        for text in wanted:
            require(text in self.output, f"`{self.command}` did not print {text[:60]!r}: {self.output[:200]}")
        return self.seconds


class Process:
    """Starts at once. Its output goes to a file in memory, so that no reader competes with it for a core."""

    def __init__(self, argv: list[str], folder: Path, env: dict[str, str]) -> None:
        self.command = " ".join([Path(argv[0]).name, *argv[1:]])[:60]
        self.output = os.memfd_create("output")
        actions = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, self.output, 1),
            (os.POSIX_SPAWN_DUP2, self.output, 2),
        ]
        os.chdir(folder)
        self.began = time.perf_counter()
        try:
            self.pid = os.posix_spawn(argv[0], argv, env, file_actions=actions, setsigdef=[signal.SIGPIPE])
        except OSError as error:
            raise Failed(f"`{self.command}` did not start: {error.strerror}") from error

    def finish(self) -> Ran:
        try:
            _, status = os.waitpid(self.pid, 0)
        except SystemExit:
            self.kill()
            raise
        seconds = time.perf_counter() - self.began
        with open(self.output, errors="replace") as file:
            file.seek(0)
            output = file.read()
        require(status == 0, f"`{self.command}` exited with {os.waitstatus_to_exitcode(status)}: {output[-300:]}")
        return Ran(self.command, seconds, output)

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.output)


class Sandbox:
    """Commands run in `repo`, a git repository with one commit on main."""

    def __init__(self, home: Path) -> None:
        self.home, self.repo = home, home / "shop"
        self.env = {"HOME": str(home), "TMPDIR": str(home / "tmp"), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        self.repo.mkdir()
        (home / "tmp").mkdir()
        (home / ".gitconfig").write_text(GIT_CONFIG)
        self.shell("git init -qb main && git commit -qm Start --allow-empty")

    def start(self, *argv: str | Path | int) -> Process:
        return Process([str(word) for word in argv], self.repo, self.env)

    def run(self, *argv: str | Path | int) -> Ran:
        return self.start(*argv).finish()

    def shell(self, script: str) -> Ran:
        return self.run("/bin/sh", "-ec", script)

    def write(self, name: str, text: str) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path
