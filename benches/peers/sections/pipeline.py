"""A card from Inbox to Close, against a shell script that gets the same result with git."""

import itertools
import json
import os
import statistics
import subprocess
import time
from pathlib import Path

from .. import cards
from ..bench import Bench
from ..sandbox import Sandbox
from ..table import Comparison, Within
from ..timing import Figure, Missing, interleave, require
from ..tools import agent

BY_HAND = agent.SCRIPT.with_name("by-hand.sh")
WITH_SNAPSHOTS = agent.SCRIPT.with_name("with-snapshots.sh")
PHASES = ["Inbox to Review", "Approval to landing", "Landing to Close"]
# It leaves a mark, to prove that it ran.
CHECK = 'echo >>"$HOME/checked"'


def fill(box: Sandbox, files: int) -> None:
    """Through fast-import, which writes one pack, as a clone has, where `git add` would write a file per object."""
    tree = {f"src/m{file // 100}/f{file}.txt": cards.body(file) for file in range(files)}
    tree["grid.toml"] = f"checks.test = {json.dumps(CHECK)}\n"
    commit = "commit refs/heads/main\ncommitter Bench <bench@example.com> now\ndata 4\nFill\nfrom refs/heads/main^0\n"
    blobs = (f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in tree.items())
    box.write("import", commit + "".join(blobs))
    box.shell("git fast-import --quiet --date-format=now <~/import && git reset -q --hard")


def confirm(box: Sandbox, name: str) -> None:
    """The check ran, the work is merged into main and checked out, and its worktree and branch are gone."""
    box.shell(f"""
        rm ~/checked; git cat-file -e main^2:{name}.txt; test -f {name}.txt
        test -z "$(git worktree list | grep '/{name} ')$(git branch --list '*{name}')"
    """)


def scripted(path: Path, box: Sandbox, name: str) -> list[float]:
    moments = [time.perf_counter()]
    argv = ["/bin/sh", str(path), name, str(agent.SCRIPT), CHECK]
    with subprocess.Popen(argv, cwd=box.repo, env=box.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as script:
        moments += [time.perf_counter() for _ in script.stdout or []]
    require(script.returncode == 0, f"the script exited with {script.returncode}")
    return moments


def measure(bench: Bench, table: Comparison, files: int, goal: Within, rounds: int) -> None:
    with bench.grid() as grid, grid.connect() as client, bench.sandbox() as box, bench.sandbox() as careful:
        phases: dict[Sandbox, list[list[float]]] = {grid.box: [], box: [], careful: []}
        for each in phases:
            fill(each, files)
        owner = agent.Owner(grid, client)

        def record(where: Sandbox, name: str, moments: list[float]) -> float:
            confirm(where, name)
            phases[where].append([end - start for start, end in itertools.pairwise(moments)])
            # Otherwise one side's commits would wait for the other's writes to reach the disk.
            os.sync()
            return moments[-1] - moments[0]

        def with_grid(turn: int) -> float:
            card = grid.new(cards.title(turn), "--body", cards.body(turn))
            return record(grid.box, card, owner.see_through(card))

        def with_git(turn: int) -> float:
            return record(box, f"work-{turn}", scripted(BY_HAND, box, f"work-{turn}"))

        def with_snapshots(turn: int) -> float:
            return record(careful, f"work-{turn}", scripted(WITH_SNAPSHOTS, careful, f"work-{turn}"))

        os.sync()
        ours, plain, floor = interleave(with_grid, with_git, with_snapshots, rounds=rounds, seconds=15)
        table.compare(f"Inbox to Close, {files:,} files", [ours, plain], goal)
        if isinstance(plain, Missing):
            return
        sides = [phases[grid.box], phases[box]]
        for index, phase in enumerate(PHASES):
            medians: list[Figure] = [statistics.median(one[index] for one in side[1:]) for side in sides]
            table.compare(f"… {phase}", medians, Within())
        table.compare("… The first approval to landing", [side[0][1] for side in sides], Within())
        table.compare("Against the script that takes snapshots too", [ours, floor], goal)


def run(bench: Bench) -> None:
    table = Comparison("Inbox to Close", "Shell script")
    for files in bench.files or [100]:
        measure(bench, table, files, Within(1.5), rounds=21)


def run_large(bench: Bench) -> None:
    table = Comparison("Landing in a large repository", "Shell script")
    for files in bench.files or [50_000]:
        measure(bench, table, files, Within(), rounds=3)
