"""What a task's page shows of its times."""

from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from app.core.cron import times_after
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.http.pages.board.cards import Card, cards
from app.http.pages.schedules import plain_choices
from app.http.pages.schedules.plain_choices import Choice
from app.http.pages.schedules.wording import local_time

_TIMES_SHOWN = 3
_COPIES_SHOWN = 5
_COPIES = "t.copy_of = %(task)s AND t.workspace_id = %(ws)s AND t.trashed_at IS NULL"


@dataclass(frozen=True, slots=True)
class Schedule:
    zone: str
    start_after: str | None
    repeats: str | None
    choice: Choice
    next_times: list[str]
    copies: list[Card]
    """The latest first."""

    kinds = tuple(plain_choices.KINDS.items())
    weekdays = tuple(plain_choices.WEEKDAYS.items())
    days = tuple(plain_choices.DAYS.items())


def schedule_of(r: Reading, task: Task) -> Schedule:
    latest = f"ORDER BY t.number DESC LIMIT {_COPIES_SHOWN}"
    return Schedule(
        zone=r.workspace.time_zone,
        start_after=local_time(r, task.not_before) if task.not_before else None,
        repeats=task.repeat and plain_choices.in_words(task.repeat),
        choice=plain_choices.from_line(task.repeat),
        next_times=[local_time(r, moment) for moment in _next_times(r, task)],
        copies=cards(r, _COPIES, latest, task=task.number) if task.repeat else [],
    )


def _next_times(r: Reading, task: Task) -> list[datetime]:
    if not (task.repeat and task.next_copy_at):
        return []
    return [task.next_copy_at, *islice(times_after(task.repeat, task.next_copy_at, r.zone), _TIMES_SHOWN - 1)]
