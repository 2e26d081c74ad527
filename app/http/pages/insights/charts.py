"""Where a chart's bars go, in percentages of its plot, so that it fits any width with its text unscaled."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from app.http.pages.times import duration

_LABELS = 7
_TIME_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s"))


@dataclass(frozen=True, slots=True)
class Bar:
    name: str
    label: str | None
    middle: float
    texts: list[str]
    parts: list[tuple[float, float]]
    """For each series, from the bottom up: its top and its height."""


@dataclass(frozen=True, slots=True)
class Chart:
    bars: list[Bar]
    width: float
    ticks: list[tuple[float, str]]
    is_empty: bool


def columns(
    names: Sequence[str], labels: Sequence[str], values: Sequence[Sequence[int | None]], *, seconds: bool = False
) -> Chart:
    """A stacked bar for each name. None is a value that is not known, which is not zero."""
    highest = max(sum(value or 0 for value in stack) for stack in values)
    size, unit = next((u for u in _TIME_UNITS if highest >= 2 * u[0]), _TIME_UNITS[-1]) if seconds else (1, "")
    step = _round_up(highest / size / 2)
    top, slot = 2 * step * size, 100 / len(names)
    every = 1 if len(names) <= _LABELS else math.ceil(len(names) / 4)
    words: Callable[[int], str] = duration if seconds else "{:,}".format
    bars = []
    for at, (name, label, stack) in enumerate(zip(names, labels, values, strict=True)):
        heights = [100 * (value or 0) / top for value in stack]
        parts = [(round(100 - sum(heights[: n + 1]), 2), round(height, 2)) for n, height in enumerate(heights)]
        texts = ["none" if value is None else words(value) for value in stack]
        bars.append(Bar(name, label if at % every == every // 2 else None, round(slot * (at + 0.5), 2), texts, parts))
    ticks = [(100 - 50.0 * n, f"{step * n:,} {unit}".strip() if n else "0") for n in range(3)]
    return Chart(bars, round(min(slot * 0.62, 12), 2), ticks, not highest)


def _round_up(value: float) -> int:
    """To a whole number that reads well on an axis."""
    power = 10 ** math.floor(math.log10(max(value, 1)))
    return int(next(each * power for each in (1, 2, 3, 4, 5, 6, 8, 10) if each * power >= value))
