"""The lists that a person checks agents' work by. Trashed tasks are in them, so trashing hides nothing."""

from dataclasses import asdict, dataclass, replace
from datetime import date, datetime
from typing import Literal

from pydantic.alias_generators import to_camel

from app.core.actors import Scope
from app.core.arguments import Name
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.paging import RankedPageArgs
from app.core.replies import Reply, clip, lean
from app.db.tables.history import AUDITED
from app.db.transactions import Reading
from app.inbox.approvals import IMPORTED, RESTORED
from app.insights.period import (
    HAS_EVIDENCE,
    REVIEW,
    RUNS,
    SECONDS,
    TIME_LOGS,
    VERIFIED,
    Period,
    PeriodArgs,
    in_project,
    period_of,
)
from app.spending.rules.ledger import COST, TOKENS

_EVENTS = f"""events e WHERE workspace_id = %(ws)s AND {AUDITED} AND at >= %(start)s AND at < %(end)s
    AND {in_project("e.task")}"""
_ATTEMPTS = "FROM runs WHERE task = r.task AND workspace_id = %(ws)s AND step IS NULL AND fencing <= r.fencing"
_OF_RUN = "r.id AS key, coalesce(r.ended_at, r.started_at) AS at, r.task, r.holder AS who"
_OF_EVENT = "e.seq AS key, e.at, e.task, e.actor AS who"
# An import or a restore ends the runs that it brings, which were live only where they came from.
_BY_RESTORING = f"""(type = 'force_released' AND NOT data ? 'stop'
    AND coalesce(data ->> 'reason' IN ('{IMPORTED}', '{RESTORED}'), false))"""
# Older history marks a held task's passing to the next sprint as an override.
_BY_ENDING_A_SPRINT = """CASE WHEN data -> 'changes' ? 'sprintId' THEN coalesce((
    SELECT type IN ('sprint_completed', 'sprint_deleted') AND at = e.at FROM events
    WHERE workspace_id = %(ws)s AND seq > e.seq AND type <> 'updated' ORDER BY seq LIMIT 1), false) ELSE false END"""

# Every list has a key, at, task, who, what (one word) and detail.
LISTS = {
    "runs": f"""SELECT {_OF_RUN}, coalesce(ending, 'live') AS what,
        coalesce(receipt ->> 'outcome', end_note, last_note) AS detail,
        round({SECONDS})::int AS seconds, {TOKENS} AS tokens, {COST} AS cost_usd, branch FROM {RUNS} r""",
    # A run that carries out an approved step is no second attempt.
    "retried": f"""SELECT {_OF_RUN}, coalesce(ending, 'live') AS what,
        NULL AS detail, ARRAY(SELECT coalesce(ending, 'live') {_ATTEMPTS} ORDER BY fencing) AS endings,
        (SELECT count(*) {_ATTEMPTS}) AS attempts
        FROM (SELECT DISTINCT ON (task) * FROM {RUNS} every WHERE fencing > 1 AND step IS NULL
              ORDER BY task, fencing DESC) r""",
    "unevidenced": f"""SELECT {_OF_RUN}, coalesce({REVIEW}, 'unreviewed') AS what, receipt ->> 'outcome' AS detail
        FROM {RUNS} r WHERE ending = 'completed' AND NOT {HAS_EVIDENCE} AND NOT {VERIFIED}""",
    "refused": f"""SELECT {_OF_EVENT}, type AS what, data ->> 'message' AS detail, data ->> 'code' AS code
        FROM {_EVENTS} AND type IN ('refused', 'warned')""",
    "overrides": f"""SELECT {_OF_EVENT}, type AS what, coalesce(data ->> 'reason', 'To ' || (data ->> 'to')) AS detail,
        CASE WHEN type = 'updated' THEN ARRAY(SELECT jsonb_object_keys(data -> 'changes')) END AS changed
        FROM {_EVENTS} AND type NOT IN ('refused', 'warned') AND NOT {_BY_RESTORING} AND NOT {_BY_ENDING_A_SPRINT}""",
    "steps": f"""SELECT {_OF_RUN}, receipt ->> 'nextStep' AS detail,
        CASE WHEN next_step_approved THEN 'approved' WHEN {REVIEW} = 'open' THEN 'open' ELSE 'not_approved' END AS what
        FROM {RUNS} r WHERE receipt ? 'nextStep' AND NOT EXISTS (
            SELECT FROM runs later WHERE later.task = r.task AND later.workspace_id = %(ws)s
            AND later.fencing > r.fencing AND later.step = r.receipt ->> 'nextStep' AND later.ending = 'completed'
            OFFSET 0)""",
    "time": f"""SELECT id AS key, created_at AS at, task, author AS who, 'logged' AS what, note AS detail,
        day, minutes * 60 AS seconds FROM {TIME_LOGS} l""",
}
_BY_WHO = "FROM ({}) listed WHERE (%(who)s::text IS NULL OR who = %(who)s)"
_ROWS = f"""SELECT a.*, t.title, (SELECT name FROM projects WHERE id = t.project_id) AS project
    FROM (SELECT * {_BY_WHO} ORDER BY at DESC, key DESC OFFSET %(offset)s LIMIT %(limit)s) a
    LEFT JOIN LATERAL (SELECT title, project_id FROM tasks WHERE workspace_id = %(ws)s AND number = a.task LIMIT 1) t
    ON true ORDER BY at DESC, key DESC"""


@dataclass(frozen=True, slots=True)
class AuditRow:
    at: datetime
    who: str
    what: str
    detail: str | None
    task: int | None
    title: str | None
    project: str | None
    # Each of these is in only some of the lists.
    day: date | None = None
    seconds: int | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    branch: str | None = None
    attempts: int | None = None
    code: str | None = None
    # Pages word these two themselves. Replies and exports have them as `detail`.
    endings: list[str] | None = None
    changed: list[str] | None = None


class ListAudit(PeriodArgs, RankedPageArgs):
    kind: Literal["runs", "retried", "unevidenced", "refused", "overrides", "steps", "time"]
    who: Name | None = None
    """An agent's or a person's name."""


@operation(Scope.READ, "GET /insights/{kind}", tool=False)
def list_audit(r: Reading, args: ListAudit) -> Reply:
    """A period's runs, retried tasks, receipts without evidence, refused writes, overrides, steps not taken or
    logged time, latest first."""
    rows = listed(r, period_of(r, args), args.kind, args.who, args.limit + 1, args.offset)
    return args.page("rows", rows, _show)


def listed(
    r: Reading, period: Period, kind: str, who: str | None = None, limit: int | None = None, offset: int = 0
) -> list[AuditRow]:
    rows = r.all(AuditRow, _ROWS.format(LISTS[kind]), who=who, limit=limit, offset=offset, **period.params)
    return [_with_detail(row) for row in rows]


def _with_detail(row: AuditRow) -> AuditRow:
    parts = row.changed or [ending.replace("_", " ") for ending in row.endings or []]
    return replace(row, detail=", ".join(parts)) if parts else row


def counted(r: Reading, period: Period, kind: str, who: str | None = None) -> int:
    return r.count(f"SELECT count(*) {_BY_WHO.format(LISTS[kind])}", who=who, **period.params)


def _show(row: AuditRow) -> Reply:
    fields = {
        to_camel(name): value for name, value in asdict(row).items() if name not in ("task", "endings", "changed")
    }
    return lean(taskId=row.task and task_id(row.task), **fields | {"detail": clip(row.detail or "", 500)})
