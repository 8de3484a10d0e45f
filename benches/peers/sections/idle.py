"""What a daemon with a large board takes from the machine while nothing happens."""

import time

from .. import procfs
from ..bench import Bench
from ..table import Table, mib, ms, verdict

LINGER_SECONDS = 10
"""A pool's spare threads end after this long, which is the last of the work and not idling."""
WATCH_SECONDS = 30


def run(bench: Bench) -> None:
    note = "The limits are the lowest that Linux has by default."
    table = Table("An idle daemon", "What", "Cards", "Grid", "Goal", "Met", note=note)
    for size in bench.cards or [100_000]:
        with bench.board(size) as grid:
            procfs.settle(grid.pid)
            time.sleep(LINGER_SECONDS)
            family = procfs.family(grid.pid)
            before = sum(map(procfs.cpu_seconds, family))
            time.sleep(WATCH_SECONDS)
            used = sum(map(procfs.cpu_seconds, family)) - before
            table.row(f"CPU in {WATCH_SECONDS} s", f"{size:,}", ms(used), "under 1 ms", verdict(used < 0.001))
            descriptors = procfs.descriptors(grid.pid)
            for what, count, limit in (
                ("inotify watches", sum(info.count("inotify wd:") for info in descriptors), 8_192),
                ("inotify instances", sum("inotify wd:" in info for info in descriptors), 128),
                ("Open descriptors", len(descriptors), 1_024),
            ):
                table.row(what, f"{size:,}", f"{count:,}", f"under {limit:,}", verdict(count < limit))
            table.row("RSS", f"{size:,}", mib(procfs.memory(grid.pid, "Rss")), "", "")
