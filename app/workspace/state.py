"""The board at a glance. Every part is bounded, so it is small and quick on any board."""

from dataclasses import dataclass
from datetime import datetime

from app.claims.rules.leases import is_quiet
from app.core.actors import Scope
from app.core.arguments import Args
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import Reply, clip, lean
from app.db.enums import ActorKind
from app.db.tables.runs import Run
from app.db.tables.tasks import ON_BOARD
from app.db.tables.workspaces import ActorRow
from app.db.transactions import Reading
from app.inbox.rules.cap import Cap
from app.inbox.rules.responsibility import IS_MINE
from app.sprints.planning import active_sprint

_COUNTED = 1000
_LISTED = 20

# The order keeps each count on its index, however much of the table the rows are.
_COUNT = f"""SELECT (SELECT count(*) FROM (
    SELECT FROM tasks WHERE workspace_id = %(ws)s AND {{0}} = wanted AND {ON_BOARD} ORDER BY {{1}} LIMIT {_COUNTED + 1}
) some_of) AS count, wanted FROM unnest(%(wanted)s::text[]) wanted"""
_ACTORS = f"""SELECT a.*, m.name AS person FROM actors a JOIN actors m ON m.id = a.member_id
    WHERE a.workspace_id = %(ws)s AND a.kind = %(kind)s AND a.removed_at IS NULL
    AND (a.kind = 'member' OR a.scope <> 'person') ORDER BY a.created_at DESC LIMIT {_LISTED + 1}"""
_RUNS = f"""SELECT r.*, (SELECT title FROM tasks WHERE workspace_id = r.workspace_id AND number = r.task) AS title
    FROM runs r WHERE workspace_id = %(ws)s AND ended_at IS NULL ORDER BY task LIMIT {_LISTED + 1}"""
_WAITING = f"""SELECT id, kind, task, body->>'title' AS title, created_at, {IS_MINE} AS is_mine,
        coalesce(body->>'question', body->>'message', body#>>'{{receipt,outcome}}') AS text
    FROM items i WHERE workspace_id = %(ws)s AND settled_at IS NULL AND snoozed_until IS NULL
    ORDER BY seq LIMIT {_LISTED + 1}"""
_PROJECTS = f"SELECT id, name FROM projects WHERE workspace_id = %(ws)s ORDER BY dibs_fold(name) LIMIT {_LISTED + 1}"


@dataclass(frozen=True, slots=True)
class _Project:
    id: str
    name: str


@dataclass(frozen=True, slots=True)
class _Connection:
    actor: ActorRow
    person: str


@dataclass(frozen=True, slots=True)
class _LiveRun:
    run: Run
    title: str


@dataclass(frozen=True, slots=True)
class _Waiting:
    id: str
    kind: str
    task: int | None
    title: str
    text: str
    created_at: datetime
    is_mine: bool | None


@dataclass(frozen=True, slots=True)
class _Count:
    wanted: str
    count: int


@operation(Scope.READ, "GET /board")
def get_board_state(r: Reading, args: Args) -> Reply:
    """Columns, projects, people, connections, live runs and what waits for people."""
    in_column = _counts(r, "column_id", "position", [column["id"] for column in r.workspace.columns])
    lists: dict[str, list[Reply]] = {
        "projects": [{"id": project.id, "name": clip(project.name, 60)} for project in r.all(_Project, _PROJECTS)],
        "people": [
            {"id": each.id, "name": each.name, "role": each.role}
            for each in r.all(ActorRow, _ACTORS, kind=ActorKind.MEMBER)
        ],
        "connections": [
            {
                "id": each.actor.id,
                "name": clip(each.actor.name, 60),
                "of": clip(each.person, 60),
                "scope": each.actor.scope,
            }
            for each in r.all(_Connection, _ACTORS, kind=ActorKind.CONNECTION)
        ],
        "liveRuns": [_run(r, live.run, live.title) for live in r.all(_LiveRun, _RUNS)],
        "waitingForPeople": [_waiting(item) for item in r.all(_Waiting, _WAITING)],
    }
    cut = [name for name, entries in lists.items() if len(entries) > _LISTED]
    cap, sprint = Cap(r), active_sprint(r)
    return lean(
        workspace=r.workspace.name,
        timeZone=r.workspace.time_zone,
        you={"id": r.actor.self_id, "name": r.actor.name, "scope": r.actor.scope.label},
        columns=[{**column, "count": in_column[column["id"]]} for column in r.workspace.columns],
        inDoing=_counts(r, "state", "number", ["doing", "waiting", "verifying", "review", "landing"]),
        cap=cap.describe() | {"full": cap.full},
        activeSprint=sprint and {"id": sprint.id, "name": sprint.name},
        **{name: entries[:_LISTED] for name, entries in lists.items()},
        cut=cut and f"Only {_LISTED} are shown of: {', '.join(cut)}.",
    )


def _counts(r: Reading, column: str, order: str, wanted: list[str]) -> dict[str, int | str]:
    rows = r.all(_Count, _COUNT.format(column, order), wanted=wanted)
    return {row.wanted: row.count if row.count <= _COUNTED else f"{_COUNTED}+" for row in rows}


def _waiting(item: _Waiting) -> Reply:
    return lean(
        id=item.id,
        kind=item.kind,
        taskId=item.task and task_id(item.task),
        title=clip(item.title, 80),
        text=clip(item.text, 160),
        since=item.created_at,
        mine=item.is_mine or None,
    )


def _run(r: Reading, run: Run, title: str) -> Reply:
    return lean(
        id=task_id(run.task),
        title=clip(title, 80),
        holder=clip(run.holder, 60),
        lastSeenAt=run.seen_at,
        expiresAt=run.expires_at,
        quiet=is_quiet(run, r.now) or None,
    )
