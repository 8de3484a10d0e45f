"""A builder's verbs on the largest plan, and how soon `wait` wakes."""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ..bench import Bench
from ..table import Comparison, Table, Within, cell
from ..timing import interleave
from ..tools.grid import Grid

NODES = 2_000
FEW_NODES = 50
WIDTH = 40
"""Nodes in each layer of a plan. Each needs two of the layer before."""


def planned(grid: Grid, nodes: Sequence[Mapping[str, object]]) -> str:
    card = grid.new("Planned", "--stage", "doing")
    grid.run("plan", "save", grid.box.write("plan.json", json.dumps({"nodes": nodes})), "--card", card)
    return card


def task(node: int) -> dict[str, object]:
    layer_before = node - node % WIDTH - WIDTH
    needs = [f"n{layer_before + (node + step) % WIDTH}" for step in (0, 1)] if node >= WIDTH else []
    return {"id": f"n{node}", "kind": "task", "title": f"Step {node} of the work is done", "needs": needs}


def run(bench: Bench) -> None:
    table = Comparison(f"A plan of {NODES:,} nodes", f"{FEW_NODES} nodes")
    with bench.grid() as grid:
        large, small = (planned(grid, [task(node) for node in range(size)]) for size in (NODES, FEW_NODES))

        def status(card: str, _: int) -> float:
            return grid.run("execution", "status", "--card", card).saying("ready: n0")

        def report(card: str, turn: int) -> float:
            grid.run("execution", "start", f"n{turn}", "--card", card)
            ran = grid.run("execution", "report", f"n{turn}", "passed", "It works.", "--card", card)
            return ran.saying(f"n{turn} passed")

        for name, work in (("`execution status`", status), ("`execution report`", report)):
            table.compare(name, interleave(partial(work, large), partial(work, small)), Within())


def run_wait(bench: Bench) -> None:
    table = Table("Waking from `wait`", "Until `wait` has exited, from", "Time")
    with bench.grid() as grid, grid.connect() as client:
        # The check blocks on a pipe, so the moment that it ends is ours to choose. The sandbox shows this folder.
        pipe = grid.box.home / ".cache" / "pipe"
        pipe.parent.mkdir(exist_ok=True)
        os.mkfifo(pipe)
        checked = planned(grid, [{"id": "c", "kind": "check", "title": "Check", "command": f"read line <'{pipe}'"}])
        parent = grid.new("Parent", "--stage", "doing")

        def woken(card: str, on: str, cause: Callable[[], object], saying: str) -> float:
            waiting = grid.box.start(grid.program, "wait", on, "--card", card, "--timeout", 10)
            time.sleep(0.15)
            caused = time.perf_counter()
            cause()
            return waiting.began + waiting.finish().saying(saying) - caused

        def check(turn: int) -> float:
            if turn:
                grid.run("execution", "retry", "c", "--reason", f"Round {turn}", "--card", checked)
            with pipe.open("wb", buffering=0) as release:
                return woken(checked, "--checks", lambda: release.write(b"\n"), "c passed")

        def subcard(_: int) -> float:
            move = {"card": grid.new("Part", "--parent", parent), "stage": "close"}
            return woken(parent, "--subcards", lambda: client.call("/api/card/move", move).json(), "close")

        causes = ("the last instruction of a check", "the request that moves a subcard")
        for cause, figure in zip(causes, interleave(check, subcard, seconds=8), strict=True):
            table.row(cause, cell(figure))
