"""What a run of the benchmark is asked for, and the table that it ends with."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from trial import Failed, Trial


@dataclass(frozen=True)
class Plan:
    build: Path
    peers: Sequence[str]
    scale: float
    quick: bool
    expressions: Sequence[str]

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.scale))

    def repeats(self, count: int, quickly: int) -> int:
        return quickly if self.quick else count

    def chosen(self, peers: Iterable[str]) -> list[str]:
        return ["schedulerd", *(name for name in peers if name in self.peers)]

    def measure(self, peers: Iterable[str], work: Callable[[Trial, str], list[float]]) -> dict[str, list[float]]:
        """The work of schedulerd and of each of those peers that was chosen, one at a time."""
        results = {}
        for name in self.chosen(peers):
            with excused(name), Trial(self.build) as trial:
                results[name] = noted(name, work(trial, name))
        return results


@contextlib.contextmanager
def excused(name: str) -> Iterator[None]:
    """A peer that fails is left out of its row, and said to be."""
    try:
        yield
    except Failed as failure:
        if name == "schedulerd":
            raise
        print(f"  {name} FAILED: {failure}", file=sys.stderr)


def noted(name: str, values: list[float]) -> list[float]:
    print(f"  {name}: {', '.join(map(rounded, values))}", file=sys.stderr)
    return values


@dataclass(frozen=True)
class Figure:
    """Ours against another figure, where less is better. The target is met if their ratio is at most `target`."""

    work: str
    unit: str
    ours: float
    against: str
    theirs: float
    target: float | None = 1

    def cells(self) -> list[str]:
        ratio = f"{self.ours / self.theirs:.2f}" if self.theirs > 0 else "-"
        goal = ["", ""]
        if self.target is not None:
            goal = [f"{self.target:.3g}", "yes" if self.ours <= self.target * self.theirs else "NO"]
        return [self.work, f"{rounded(self.ours)} {self.unit}", f"{self.against}: {rounded(self.theirs)}", ratio, *goal]


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def percentile(ordered: Sequence[float], percent: int) -> float:
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]


def markdown(figures: Iterable[Figure]) -> str:
    rows = [["Work", "schedulerd", "Against", "Ratio", "Target", "Met"], *(figure.cells() for figure in figures)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(cell.ljust(width) for cell, width in zip(row, widths))} |" for row in rows)
