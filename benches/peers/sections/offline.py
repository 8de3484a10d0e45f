"""Reads with the daemon down, when the command line opens the workspace itself."""

from ..bench import Bench
from ..table import Comparison, Within
from ..timing import interleave
from ..tools.tracker import LS, SEARCH, SEARCH_COMMON, SHOW


def run(bench: Bench) -> None:
    table = Comparison("Reads with the daemon down", "Daemon up, 100 cards")
    with bench.grid(100) as served:
        for size in bench.cards or [100, 10_000]:
            with bench.board(size) as grid:
                grid.stop()
                try:
                    for verb in (SHOW, LS, SEARCH, SEARCH_COMMON):
                        times = interleave(grid.verbs()[verb], served.verbs()[verb], seconds=2)
                        table.compare(f"{verb}, {size:,} cards", times, Within())
                finally:
                    grid.run("start")
