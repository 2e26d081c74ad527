"""Each runner, and what it is doing."""

from dataclasses import dataclass
from datetime import timedelta

from app.core.actors import Scope
from app.core.arguments import PageArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import Reply, lean, page
from app.db.tables.base import Json, Pause
from app.db.tables.patches import Runner
from app.db.tables.runs import ACTIVE_ALERT
from app.db.tables.tasks import Project
from app.db.transactions import Reading
from app.runners.pausing import show_pauses
from app.runners.rules.pauses import pause_on, paused_runners
from app.runners.rules.presence import REPLACED, fault_key, is_online, takes_project
from app.spending.rules.ledger import Usage

LISTED_FOR = timedelta(days=7)

_RUNNERS = f"""SELECT * FROM runners WHERE workspace_id = %(ws)s AND NOT {REPLACED}
    AND (seen_at > %(since)s OR id = ANY(%(paused)s::text[])) ORDER BY id"""
# A run keeps its runner's place while its code is being checked.
_BUSY = """
    SELECT runner_id, task FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL AND runner_id IS NOT NULL
    UNION ALL SELECT r.runner_id, r.task FROM tasks t
    JOIN runs r ON (r.task, r.workspace_id, r.fencing) = (t.number, t.workspace_id, t.fencing) AND r.awaits_patch
    WHERE t.workspace_id = %(ws)s AND t.state = 'verifying' AND t.trashed_at IS NULL AND t.archived_at IS NULL"""
_SPENT = """SELECT instance, sum(tokens)::bigint AS tokens, sum(cost_usd) AS cost_usd FROM daily_spending
    WHERE workspace_id = %(ws)s AND day = %(day)s GROUP BY 1"""
_ALERTS = f"SELECT alert_key, body FROM items WHERE workspace_id = %(ws)s AND {ACTIVE_ALERT}"


@dataclass(frozen=True, slots=True)
class _Busy:
    runner_id: str | None
    task: int


@dataclass(frozen=True, slots=True)
class _Spent:
    instance: str
    tokens: int
    cost_usd: float


@dataclass(frozen=True, slots=True)
class _Alert:
    alert_key: str
    body: Json


@dataclass(frozen=True, slots=True)
class RunnerStatus:
    runner: Runner
    online: bool
    pause: Pause | None
    """Its own, the workspace's, or that of the one project that it works on."""
    tasks: list[int]
    today: Usage
    fault: Json | None
    """The body of the alert about it."""

    @property
    def state(self) -> str:
        return "offline" if not self.online else "paused" if self.pause else "busy" if self.tasks else "idle"


def runner_statuses(r: Reading) -> list[RunnerStatus]:
    busy, spent, alerts = r.ahead(_Busy, _BUSY), r.ahead(_Spent, _SPENT, day=r.today), r.ahead(_Alert, _ALERTS)
    projects = r.ahead(Project, "SELECT * FROM projects WHERE workspace_id = %(ws)s")
    runners = r.all(Runner, _RUNNERS, since=r.now - LISTED_FOR, paused=paused_runners(r))
    today = {row.instance: Usage(row.tokens, row.cost_usd) for row in spent()}
    faults, runs, all_projects = {alert.alert_key: alert.body for alert in alerts()}, busy(), projects()

    def pause_of(runner: Runner) -> Pause | None:
        own = [each.id for each in all_projects if runner.project and takes_project(runner, each)]
        return pause_on(r, runner_id=runner.id, project_id=own[0] if len(own) == 1 else None)

    return [
        RunnerStatus(
            runner,
            online=is_online(runner, r.now),
            pause=pause_of(runner),
            tasks=sorted(run.task for run in runs if run.runner_id == runner.id),
            today=today.get(runner.instance, Usage()),
            fault=faults.get(fault_key(runner)),
        )
        for runner in runners
    ]


@operation(Scope.READ, "GET /runners", tool=False)
def list_runners(r: Reading, args: PageArgs) -> Reply:
    """The runners seen in the last week: what each takes, is doing and has spent today. Also what is paused."""
    (after,) = args.after(str) or ("",)
    statuses = [each for each in runner_statuses(r) if each.runner.id > after]
    return page("runners", statuses, args.limit, _show, lambda each: each.runner.id) | show_pauses(r)


def _show(status: RunnerStatus) -> Reply:
    runner = status.runner
    return lean(
        id=runner.id,
        name=runner.name,
        machine=runner.machine,
        command=runner.command,
        repository=runner.repository,
        state=status.state,
        slots=runner.slots,
        busy=len(status.tasks),
        free=max(0, runner.slots - len(status.tasks)) if status.online else 0,
        tasks=[task_id(number) for number in status.tasks],
        lastSeenAt=runner.seen_at,
        today=status.today.show(),
        fault=status.fault and status.fault["message"],
        retryAt=runner.retry_at,
    ) | {"filters": lean(projectId=runner.project, labels=runner.labels)}
