"""Laying a plan out as git draws its history: one task a row, with lines in a narrow margin that fits a phone."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from graphlib import TopologicalSorter

MAX_LANES = 6

Needs = Mapping[int, Sequence[int]]
"""For each task, those that it depends on."""


@dataclass(frozen=True, slots=True)
class Line:
    """A task's line, which runs down its lane as far as the last task that depends on it."""

    lane: int
    task: int


@dataclass(frozen=True, slots=True)
class Margin:
    """What is drawn beside one task."""

    lane: int
    arriving: list[Line]
    passing: list[Line]
    goes_on: bool
    undrawn: int
    """How many of its dependencies found no free lane."""


def in_order(needs: Needs) -> list[int]:
    """Each task after those that it needs, and otherwise in the order that they were written."""
    sorter, ready, order = TopologicalSorter(needs), list[int](), []
    sorter.prepare()
    while sorter.is_active():
        for task in sorter.get_ready():
            heapq.heappush(ready, task)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order


def holding_up(order: Sequence[int], needs: Needs, done: Set[int], waiting: Set[int]) -> dict[int, int]:
    """The first causes of a wait, each with how many `waiting` tasks wait for it, directly or through others."""
    behind = dict.fromkeys(order, 0)  # A set of tasks, as bits.
    for place, task in reversed(list(enumerate(order))):
        for needed in needs.get(task, ()) if task in waiting else ():
            behind[needed] |= behind[task] | 1 << place
    return {
        task: behind[task].bit_count()
        for task in order
        if behind[task] and task not in done and (task not in waiting or set(needs.get(task, ())) <= done)
    }


def margins(order: Sequence[int], needs: Needs) -> list[Margin]:
    """A dependency on a task that is not in `order` is not drawn."""
    shown = set(order)
    dependents_left = Counter(needed for task in order for needed in needs.get(task, ()))
    lanes: dict[int, int] = {}  # By task.
    rows = []
    for task in order:
        needed = [each for each in needs.get(task, ()) if each in shown]
        arriving = [Line(lanes[each], each) for each in needed if each in lanes]
        dependents_left.subtract(needed)
        lanes = {each: lane for each, lane in lanes.items() if dependents_left[each]}
        passing = [Line(lane, each) for each, lane in lanes.items()]
        free = sorted(set(range(MAX_LANES + 1)) - set(lanes.values()))
        # Straight below what it follows, where that lane has come free. The last lane is only for dots.
        lane = min((line.lane for line in arriving if line.lane in free), default=free[0])
        if goes_on := dependents_left[task] > 0 and lane < MAX_LANES:
            lanes[task] = lane
        rows.append(Margin(lane, arriving, passing, goes_on, len(needed) - len(arriving)))
    return rows
