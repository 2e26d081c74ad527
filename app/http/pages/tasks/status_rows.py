"""The statements that `status` runs for many tasks at once, and the types of their rows."""

from dataclasses import dataclass
from datetime import datetime

from app.db.enums import Ending, ItemKind, State
from app.db.tables.patches import UNMERGED
from app.db.tables.tasks import ON_BOARD
from app.tasks.rules.ancestors import ON_OWN_SUBTASK
from app.tasks.rules.resources import HOLDERS

_THESE = "FROM unnest(%(these)s::int[]) wanted_task(number), LATERAL ({}) found"
_TASK = "(SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number = wanted_task.number LIMIT 1) t"
LATEST_RUNS = "SELECT found.* " + _THESE.format(
    """SELECT id, task, holder, last_note, ending,
           CASE WHEN NOT next_step_approved THEN receipt->>'nextStep' END AS next_step
       FROM runs WHERE task = wanted_task.number AND workspace_id = %(ws)s ORDER BY fencing DESC LIMIT 1"""
)
LIVE_RUNS = "SELECT * FROM runs WHERE id = ANY(%(these)s::text[])"
OPEN_ITEMS = """
    SELECT id, task, kind, snoozed_until, coalesce(body->>'question', body->>'message') AS text FROM items
    WHERE workspace_id = %(ws)s AND settled_at IS NULL AND task = ANY(%(these)s::int[]) ORDER BY seq DESC
"""
BLOCKERS = "SELECT found.* " + _THESE.format(
    """SELECT d.task, b.* FROM dependencies d, LATERAL (
           SELECT number, state, trashed_at, archived_at FROM tasks
           WHERE workspace_id = d.workspace_id AND number = d.depends_on LIMIT 1) b
       WHERE d.task = wanted_task.number AND d.workspace_id = %(ws)s AND b.state <> 'done' ORDER BY b.number"""
)
# For each of these parents, the task at or above it where the waiting begins.
BLOCKING_ANCESTORS = "SELECT wanted_task.number AS task, found.* " + _THESE.format(
    f"""WITH RECURSIVE up AS (
            SELECT t.* FROM {_TASK}
            UNION ALL SELECT above.* FROM up, LATERAL (
                SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number = up.parent LIMIT 1) above
            WHERE up.blocked_by_ancestor)
        SELECT number, state, trashed_at, archived_at, CASE WHEN is_postponed THEN not_before END AS starts_at, ARRAY(
            SELECT depends_on FROM dependencies d WHERE d.task = up.number AND d.workspace_id = %(ws)s
              AND (SELECT state <> 'done' FROM tasks WHERE workspace_id = %(ws)s AND number = d.depends_on)
              AND NOT {ON_OWN_SUBTASK} ORDER BY 1) AS waits_for
        FROM up WHERE NOT blocked_by_ancestor"""
)
NAMED_SUBTASKS = 3
SUBTASKS_IN_BACKLOG = "SELECT found.* " + _THESE.format(
    f"""SELECT parent AS task, number FROM tasks WHERE parent = wanted_task.number AND workspace_id = %(ws)s
        AND state || '' = 'backlog' AND {ON_BOARD} ORDER BY number LIMIT {NAMED_SUBTASKS + 1}"""
)
RESOURCES = "SELECT found.* " + _THESE.format(
    f"SELECT t.number AS task, x.* FROM {_TASK}, LATERAL ({HOLDERS}) x LIMIT 1"
)
NOT_MERGED = f"SELECT task FROM patches WHERE workspace_id = %(ws)s AND task = ANY(%(these)s::int[]) AND {UNMERGED}"
PULL_REQUESTS = f"""SELECT * FROM patches WHERE workspace_id = %(ws)s AND task = ANY(%(these)s::int[]) AND {UNMERGED}
                     AND land = 'pull-request'"""


@dataclass(frozen=True, slots=True)
class LatestRun:
    id: str
    task: int
    holder: str
    last_note: str | None
    ending: Ending | None
    next_step: str | None


@dataclass(frozen=True, slots=True)
class OpenItem:
    id: str
    task: int
    kind: ItemKind
    snoozed_until: datetime | None
    text: str | None


@dataclass(frozen=True, slots=True)
class Blocker:
    task: int
    number: int
    state: State
    trashed_at: datetime | None
    archived_at: datetime | None

    @property
    def fate(self) -> str:
        if self.trashed_at:
            return " (in the trash)"
        return " (dropped)" if self.state == State.DROPPED else " (archived)" if self.archived_at else ""


@dataclass(frozen=True, slots=True)
class Ancestor(Blocker):
    waits_for: list[int]
    starts_at: datetime | None


@dataclass(frozen=True, slots=True)
class Subtask:
    task: int
    number: int


@dataclass(frozen=True, slots=True)
class Holder:
    task: int
    number: int
    resource: str


@dataclass(frozen=True, slots=True)
class Unmerged:
    task: int
