"""A parent's plan: its subtasks, what each waits for, and what holds up the rest."""

from collections import defaultdict
from dataclasses import dataclass

from app.db.enums import State
from app.db.transactions import Reading
from app.http.pages.board.cards import Card, cards
from app.http.pages.plan.layout import Margin, holding_up, in_order, margins

MAX_SUBTASKS = 1000
_NAMED_HOLDUPS = 3

_SUBTASKS = "FROM tasks WHERE parent = %(task)s AND workspace_id = %(ws)s AND trashed_at IS NULL"
_LINKS = f"""SELECT d.task, d.depends_on FROM (SELECT number {_SUBTASKS}) t,
    LATERAL (SELECT task, depends_on FROM dependencies WHERE task = t.number AND workspace_id = %(ws)s
             ORDER BY depends_on) d"""
_STEPS = f"""SELECT number, state, false AS is_outside {_SUBTASKS} UNION ALL
    SELECT number, state, true FROM tasks WHERE workspace_id = %(ws)s AND number = ANY(%(needed)s::int[])
        AND state <> 'done' AND (parent IS DISTINCT FROM %(task)s OR trashed_at IS NOT NULL)"""


@dataclass(frozen=True, slots=True)
class _Link:
    task: int
    depends_on: int


@dataclass(frozen=True, slots=True)
class _Step:
    number: int
    state: State
    is_outside: bool
    """It is no subtask, but one waits for it."""


@dataclass(frozen=True, slots=True)
class Row:
    card: Card
    margin: Margin
    needs: list[int]
    is_outside: bool


@dataclass(frozen=True, slots=True)
class Plan:
    rows: list[Row]
    done: set[int]
    holds_up: dict[int, int]
    """By task: how many wait for it."""
    worst: list[Card]
    """Those that hold up the most, whether or not they have a row."""
    finished_left_out: int
    others_left_out: int


def plan_of(r: Reading, parent: int, subtask_count: int, most_rows: int) -> Plan | None:
    """None if no subtask depends on anything, or there are too many to work out. The page then has a plain list."""
    links = r.all(_Link, _LINKS, task=parent) if 0 < subtask_count <= MAX_SUBTASKS else []
    if not links:
        return None
    found = r.all(_Step, _STEPS, task=parent, needed=list({link.depends_on for link in links}))
    steps = {step.number: step for step in found}
    needs: dict[int, list[int]] = defaultdict(list, {number: [] for number in steps})
    for link in links:
        if link.depends_on in steps:
            needs[link.task].append(link.depends_on)

    order = in_order(needs)
    done = {step.number for step in found if step.state == State.DONE}
    finished = done | {step.number for step in found if step.state == State.DROPPED}
    holds_up = holding_up(order, needs, done, steps.keys() - finished)
    worst = sorted(holds_up, key=lambda number: -holds_up[number])[:_NAMED_HOLDUPS]

    # If not all tasks fit, finished ones are left out first.
    wanted = [number for number in order if len(order) <= most_rows or number not in finished or number in holds_up]
    shown = (wanted or order)[:most_rows]
    left_out = steps.keys() - set(shown)
    these = "t.workspace_id = %(ws)s AND t.number = ANY(%(these)s::int[])"
    card_of = {card.task.number: card for card in cards(r, these, "", these=[*shown, *worst])}
    rows = [
        Row(card_of[number], margin, needs[number], steps[number].is_outside)
        for number, margin in zip(shown, margins(shown, needs), strict=True)
    ]
    finished_left_out = len(left_out & finished)
    worst_cards = [card_of[number] for number in worst]
    return Plan(rows, done, holds_up, worst_cards, finished_left_out, len(left_out) - finished_left_out)
