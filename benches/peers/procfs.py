"""What Linux says about a running process."""

import time
from contextlib import suppress
from pathlib import Path

from .timing import require

QUIET_SECONDS = 4


def cpu_seconds(pid: int) -> float:
    """From the clock that clock_getcpuclockid(3) names, since /proc counts only in ticks of 10 ms."""
    return time.clock_gettime(~pid << 3 | 2)


def settle(*pids: int) -> None:
    """Waits out work that was put off, such as Grid's sync of its card files."""
    deadline = time.monotonic() + 300
    used = [sum(map(cpu_seconds, pids))]
    while len(used) <= QUIET_SECONDS * 4 or used[-1] - used[-1 - QUIET_SECONDS * 4] > 0.005:
        require(time.monotonic() < deadline, "a server was still busy five minutes after its last request")
        time.sleep(0.25)
        used.append(sum(map(cpu_seconds, pids)))


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_bytes().rpartition(b")")[2].split()[1])
    members = [pid]
    for member in members:
        members += [child for child, parent in parents.items() if parent == member]
    return members


def memory(pid: int, field: str) -> float:
    """The bytes in one field of smaps_rollup, over the whole family."""
    lines = (line for member in family(pid) for line in Path(f"/proc/{member}/smaps_rollup").read_text().splitlines())
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(f"{field}:"))


def descriptors(pid: int) -> list[str]:
    """What fdinfo says of each one that is open."""
    return [info.read_text() for info in Path(f"/proc/{pid}/fdinfo").iterdir()]
