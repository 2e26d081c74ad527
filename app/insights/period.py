"""The stretch of days that insights cover, as the workspace's clocks count them."""

from dataclasses import dataclass
from datetime import date, timedelta

from pydantic import Field

from app.core.arguments import Args, Reference
from app.core.days import Day
from app.db.transactions import Reading
from app.tasks.rules.references import find_project

NO_PROJECT = "-"
"""In place of a project's id, it picks the tasks that have none."""
PROJECT = f"coalesce(project_id, '{NO_PROJECT}')"
_DAILY_UP_TO = 31


def in_project(number: str) -> str:
    """A condition on the task with that number."""
    project = f"SELECT {PROJECT} FROM tasks WHERE workspace_id = %(ws)s AND number = {number}"
    return f"(%(project)s::text IS NULL OR ({project}) = %(project)s)"


# Those that ended in the period, and those still going if it reaches to now.
RUNS = f"""(SELECT * FROM (
    SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at >= %(start)s AND ended_at < %(end)s
    UNION ALL SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL
        AND %(start)s <= %(now)s AND %(now)s < %(end)s) every WHERE {in_project("every.task")})"""
TIME_LOGS = f"""(SELECT * FROM time_logs l
    WHERE workspace_id = %(ws)s AND day BETWEEN %(first)s AND %(last)s AND {in_project("l.task")})"""

# These are about a run `r`.
SECONDS = "greatest(0, extract(epoch FROM coalesce(r.ended_at, %(now)s) - r.started_at))::float"
# A string check reads only the receipt's own wording, so it verifies nothing.
VERIFIED = """coalesce(r.checks @> '[{"type": "http", "passed": true}]'
    OR r.checks @> '[{"type": "citation", "passed": true}]', false)"""
HAS_EVIDENCE = """(coalesce(r.receipt ? 'artifacts', false)
    OR r.branch IS NOT NULL AND EXISTS (SELECT FROM patches WHERE run_id = r.id AND file_count > 0 OFFSET 0))"""
REVIEW = """(SELECT coalesce(verdict, 'open') FROM items
    WHERE task = r.task AND workspace_id = r.workspace_id AND run_id = r.id AND kind = 'review' LIMIT 1)"""


class PeriodArgs(Args):
    days: int = Field(7, ge=1, le=366)
    until: Day | None = None
    """The last day. Default: today, in the workspace's time zone."""
    project_id: Reference | None = None
    """A project, or "-" for tasks of no project."""


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    buckets: list[date]
    """The first day of each bar of a chart: every day, or in a long period every seventh."""
    params: dict[str, object]


def period_of(r: Reading, args: PeriodArgs) -> Period:
    last = args.until or r.today
    first = last - timedelta(args.days - 1)
    buckets = [first + timedelta(day) for day in range(0, args.days, 1 if args.days <= _DAILY_UP_TO else 7)]
    edges = [r.instant(day) for day in (*buckets, last + timedelta(1))]
    project = args.project_id
    if project and project != NO_PROJECT:
        project = find_project(r, project).id
    params = {"first": first, "last": last, "start": edges[0], "end": edges[-1], "edges": edges, "project": project}
    return Period(first, last, buckets, params)
