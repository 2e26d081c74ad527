"""Collecting repeated measurements, and printing them with their spread."""

import statistics
from collections import defaultdict
from collections.abc import Iterable


class Figures:
    def __init__(self) -> None:
        self._taken: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, row: str, column: str, *values: float) -> None:
        self._taken[row][column].extend(values)

    def medians(self, row: str) -> dict[str, float]:
        return {column: statistics.median(values) for column, values in self._taken[row].items()}

    def table(self) -> str:
        """Markdown. Each cell is the median, then the lowest and highest."""
        columns = list(dict.fromkeys(column for row in self._taken.values() for column in row))
        rows = [[name, *(_cell(row.get(column, [])) for column in columns)] for name, row in self._taken.items()]
        return "\n".join(map(_line, [["", *columns], ["---"] * (len(columns) + 1), *rows])) + "\n"


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}"


def _cell(values: list[float]) -> str:
    if not values:
        return ""
    low, middle, high = map(_number, (min(values), statistics.median(values), max(values)))
    return middle if low == high else f"{middle} ({low}–{high})"
