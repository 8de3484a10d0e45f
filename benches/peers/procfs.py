"""What Linux says about a running process."""

import time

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
