"""The everyday verbs, against other trackers and against Grid itself on a small board."""

import os

from ..bench import Bench
from ..table import Comparison, Faster, Within
from ..timing import interleave
from ..tools.backlog import Backlog
from ..tools.grain import Grain
from ..tools.taskwarrior import Taskwarrior
from ..tools.tracker import LS, NO_SUCH_VERB, SEARCH_COMMON, VERBS, trial

GOALS = {100: 2, 1_000: 5, 10_000: 20}


def run(bench: Bench) -> None:
    sizes = bench.cards or [*GOALS, 100_000]
    if small := [size for size in sizes if size <= max(GOALS)]:
        against_taskwarrior(bench, small)
    if large := [size for size in sizes if size > max(GOALS)]:
        against_itself(bench, large)


def against_taskwarrior(bench: Bench, sizes: list[int]) -> None:
    table = Comparison("Verbs", "Taskwarrior")
    for size in sizes:
        with bench.peer("taskwarrior", Taskwarrior, size) as peer, bench.board(size) as grid:
            os.sync()
            for verb in VERBS:
                times = interleave(grid.verbs()[verb], trial(peer, verb), seconds=3)
                table.compare(f"{verb}, {size:,} cards", times, Faster(GOALS.get(size)))


def against_itself(bench: Bench, sizes: list[int]) -> None:
    table = Comparison("Verbs on a large board", "Grid at 100 cards")
    for size in sizes:
        with bench.board(size) as large, bench.board(100) as small:
            os.sync()
            for verb in VERBS:
                times = interleave(large.verbs()[verb], small.verbs()[verb])
                table.compare(f"{verb}, {size:,} cards", times, Within(None if verb == LS else 1.5))


def run_markdown(bench: Bench) -> None:
    table = Comparison("Verbs, against tools that keep Markdown files", "Peer")
    for size in bench.cards or [100, 1_000]:
        with (
            bench.peer("backlog", Backlog, size) as backlog,
            bench.peer("grain", Grain, size) as grain,
            bench.grid(size) as grid,
        ):
            os.sync()
            for verb in (verb for verb in VERBS if verb != SEARCH_COMMON):
                ours, *theirs = interleave(grid.verbs()[verb], trial(backlog, verb), trial(grain, verb))
                for name, figure in zip(("backlog.md", "grain-kit"), theirs, strict=True):
                    if figure != NO_SUCH_VERB:
                        table.compare(f"{verb}, {size:,} cards, {name}", [ours, figure], Faster(50))
