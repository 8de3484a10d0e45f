"""Runs the chosen sections, and exits 1 if one of them could not finish. A missed goal is only reported."""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from . import network, table
from .bench import Bench
from .sections import floors, http, idle, moves, offline, pipeline, plans, prompts, verbs
from .timing import Failed

SECTIONS: dict[str, Callable[[Bench], None]] = {
    "floors": floors.run,
    "verbs": verbs.run,
    "markdown": verbs.run_markdown,
    "http": http.run,
    "idle": idle.run,
    "offline": offline.run,
    "moves": moves.run,
    "plans": plans.run,
    "wait": plans.run_wait,
    "pipeline": pipeline.run,
    "landing": pipeline.run_large,
    "prompts": prompts.run,
}


def sizes(text: str) -> list[int]:
    numbers = [int(number) for number in text.split(",")]
    if min(numbers) < 100:
        raise argparse.ArgumentTypeError("the smallest size is 100")
    return numbers


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", epilog="The sections agents, board, gates and core run only when they are named."
    )
    parser.add_argument("sections", nargs="*", metavar="section", help=f"{', '.join(SECTIONS)}; by default all")
    parser.add_argument("--cards", type=sizes, metavar="N,N", help="board sizes, in place of each section's own")
    parser.add_argument("--files", type=sizes, metavar="N,N", help="repository sizes, in place of each section's own")
    parser.add_argument("--grid", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is named {', '.join(sorted(unknown))}")
    return options


def main() -> int:
    options = parse()
    # Unwinding is what stops the daemons.
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    began, status = time.monotonic(), 0
    with tempfile.TemporaryDirectory(prefix="grid-bench-") as scratch, ExitStack() as kept:
        isolated = network.loopback_only()
        bench = Bench(options.grid, options.peers, Path(scratch), isolated, options.cards, options.files, kept)
        for name in options.sections or SECTIONS:
            try:
                SECTIONS[name](bench)
            except Failed as failure:
                print(f"\nThe section {name} did not finish: {failure}", flush=True)
                status = 1
    print(f"\n{table.tally()} The run took {time.monotonic() - began:.0f} s.")
    return status


sys.exit(main())
