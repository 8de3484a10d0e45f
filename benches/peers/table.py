"""Markdown tables, printed a row at a time."""

from collections.abc import Callable
from dataclasses import dataclass

from .timing import Figure, Missing

verdicts: list[bool | None] = []


def number(value: float) -> str:
    """To three figures, or to the whole number."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def ms(seconds: float) -> str:
    return f"{number(seconds * 1000)} ms"


def mib(size: float) -> str:
    return f"{number(size / 2**20)} MiB"


def cell(figure: Figure, unit: Callable[[float], str] = ms) -> str:
    return figure.why if isinstance(figure, Missing) else unit(figure)


def verdict(met: bool | None) -> str:
    """Counts a goal towards the tally. None is one that could not be measured."""
    verdicts.append(met)
    return {True: "yes", False: "**no**", None: "not measured"}[met]


def tally() -> str:
    return f"Goals: {verdicts.count(True)} met, {verdicts.count(False)} missed, {verdicts.count(None)} not measured."


@dataclass(frozen=True)
class Faster:
    """Grid is at least this many times as fast. Without a number, the ratio has no goal."""

    times: float | None = None


@dataclass(frozen=True)
class Within:
    """Grid costs at most this many times as much. Without a number, the ratio has no goal."""

    times: float | None = None


class Table:
    def __init__(self, title: str, *columns: str, note: str = "") -> None:
        print(f"\n## {title}\n" + (f"\n{note}\n" if note else ""))
        self.row(*columns)
        print("|---" * len(columns) + "|")

    def row(self, *cells: str) -> None:
        print("| " + " | ".join(" ".join(text.replace("|", "\\|").split()) for text in cells) + " |", flush=True)


class Comparison(Table):
    def __init__(self, title: str, other: str, note: str = "") -> None:
        super().__init__(title, "Work", "Grid", other, "Ratio", "Goal", "Met", note=note)

    def compare(self, work: str, costs: list[Figure], goal: Faster | Within, unit: Callable[[float], str] = ms) -> None:
        """`costs` are Grid's and then the other's, and less is better."""
        ours, theirs = costs
        faster = isinstance(goal, Faster)
        ratio = None
        if not isinstance(ours, Missing) and not isinstance(theirs, Missing):
            ratio = theirs / ours if faster else ours / theirs
        aim = met = ""
        if goal.times is not None:
            aim = f"{goal.times:g}x as fast" if faster else f"at most {goal.times:g}x"
            met = verdict(None if ratio is None else ratio >= goal.times if faster else ratio <= goal.times)
        shown = "" if ratio is None else f"{number(ratio)}x{' as fast' if faster else ''}"
        self.row(work, cell(ours, unit), cell(theirs, unit), shown, aim, met)
