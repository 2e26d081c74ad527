"""A runner says that it is there, and keeps saying so."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from app.change import change
from app.core.actors import Caller, Scope
from app.core.arguments import Labels, Name, Reference, WriteArgs
from app.core.catalogue import operation
from app.core.forges import repo_key
from app.core.ids import hashed, new_id
from app.core.replies import Reply, lean
from app.db.enums import LandMode
from app.db.events import EventType
from app.db.outbox import chore
from app.db.sql import database
from app.db.tables.patches import Runner
from app.db.tables.runs import Run
from app.db.transactions import Change
from app.inbox.rules.alerts import withdraw_alert
from app.patches.rules.outcomes import go_on_unchecked
from app.patches.rules.waiting import is_waiting_for_patch, keep_waiting
from app.runners.keys import AsRunner, runner_key, runner_of
from app.runners.naming import name_on_board
from app.runners.rules.pauses import add_pause, own_pause, remove_pause
from app.runners.rules.presence import fault_key, instance_ids, is_online, offline_key
from app.tasks.rules.loading import load_task
from app.tasks.rules.references import find_projects, repo_columns

FORGET_AFTER = timedelta(days=30)

RunIds = Annotated[list[Name], Field(max_length=200)]

_COMPLETED = """SELECT * FROM runs WHERE id = ANY(%(ids)s) AND workspace_id = %(ws)s AND runner_id = %(runner)s
                AND ending = 'completed'"""
_FORGOTTEN = "SELECT * FROM runners WHERE seen_at < dibs_now() - %(after)s"


class RegisterRunner(WriteArgs):
    machine: Reference
    command: Reference
    """The name of the program that it runs."""
    instance: Name | None = None
    """The same each time that this runner is started, so that its pause, fault and spending carry over."""
    slots: int = Field(1, ge=0, le=64)
    """0 for one that only lands."""
    project_id: Reference | None = None
    labels: Labels | None = None
    clone_id: Name | None = None
    """Names its checkout. With one, each task that it completes waits for a patch."""
    repository: Reference | None = None
    repos: list[Reference] | None = Field(None, max_length=100)
    """Its checkout's remotes, as it sends them to start_task."""
    trunk: Reference | None = None
    land: LandMode = LandMode.OFF


@operation(Scope.WRITE, "POST /runners", tool=False)
def register_runner(c: Change, args: RegisterRunner) -> Reply:
    """Announce a runner. Returns the key that its patches need, which it must keep from the commands that it runs."""
    if args.project_id:
        find_projects(c, args.project_id)  # Refuses one that is not there.
    repository = repo_columns(args.repository)["repo"]
    runner_id = new_id("rn")
    runner = c.insert(
        Runner,
        id=runner_id,
        instance=hashed(f"{c.actor.id} {args.instance}").hex()[:24] if args.instance else runner_id,
        workspace_id=c.workspace.id,
        actor_id=str(c.actor.id),
        name=name_on_board(c, args.command),
        machine=args.machine,
        command=args.command,
        slots=args.slots,
        project=args.project_id,
        labels=args.labels or [],
        clone_id=args.clone_id,
        repository=repository,
        repo_key=repository and repo_key(repository),
        remotes=None if args.repos is None else [repo_key(address) for address in args.repos],
        trunk=args.trunk,
        land=args.land,
        started_at=c.now,
        seen_at=c.now,
    )
    _carry_over(c, runner)
    c.event(EventType.RUNNER_STARTED, runnerId=runner.id, machine=runner.machine, command=runner.command)
    return {"runnerId": runner.id, "runnerKey": runner_key(runner.id)}


def _carry_over(c: Change, runner: Runner) -> None:
    """A restart must not lift a pause. It is copied, not moved, since the earlier process may still be running."""
    withdraw_alert(c, offline_key(runner))
    for earlier in instance_ids(c, runner):
        if pause := own_pause(c, runner_id=earlier):
            add_pause(c, pause | {"runnerId": runner.id})
            return


class ReportRunner(AsRunner):
    runs: RunIds | None = None
    """The runs that it is working on, or checking."""
    abandoned: RunIds | None = None
    """Completed runs whose patch it cannot send."""
    stopped: bool = False
    interrupted: bool = False
    """With stopped: by a shutdown or a closed terminal, so its person may not know."""


@operation(Scope.WRITE, "POST /runners/report", tool=False)
def report_runner(c: Change, args: ReportRunner) -> Reply:
    """A runner's sign of life, which keeps its tasks waiting for their patches. `withdrawn` lists those that do not."""
    runner = runner_of(c, args.runner_key)
    if not is_online(runner, c.now):
        withdraw_alert(c, offline_key(runner))
    c.update(Runner, runner, seen_at=c.now)
    if args.stopped and not runner.stopped_at:
        c.update(Runner, runner, stopped_at=c.now, interrupted=args.interrupted)
        c.event(EventType.RUNNER_STOPPED, runnerId=runner.id, machine=runner.machine, command=runner.command)
    working, abandoned, withdrawn = args.runs or [], args.abandoned or [], []
    for run in c.all(Run, _COMPLETED, ids=working + abandoned, runner=runner.id) if working or abandoned else []:
        task = load_task(c, run.task)
        if not is_waiting_for_patch(task, run):
            withdrawn += [run.id] if run.id in working else []
        elif run.id in abandoned or args.stopped:
            go_on_unchecked(c, task, run)
        else:
            keep_waiting(c, task, run)
    return lean(withdrawn=withdrawn, retryNow=bool(runner.retry_at and runner.retry_at <= c.now) or None)


@chore
def delete_old_runners() -> None:
    with database() as sql:
        old = sql.all(Runner, _FORGOTTEN, after=FORGET_AFTER)
    for runner in old:
        with change(Caller(runner.workspace_id)) as c:
            remove_pause(c, runner_id=runner.id)
            c.defer("DELETE FROM runners WHERE id = %(id)s", id=runner.id)
            if not instance_ids(c, runner):
                withdraw_alert(c, fault_key(runner))
                withdraw_alert(c, offline_key(runner))
