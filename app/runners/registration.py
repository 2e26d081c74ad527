"""A runner says that it is there, and keeps saying so."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import Labels, Name, Reference, WriteArgs
from app.core.catalogue import operation
from app.core.ids import new_id
from app.core.replies import Reply, lean
from app.db.enums import LandMode
from app.db.events import EventType
from app.db.outbox import chore
from app.db.sql import database
from app.db.tables.patches import Runner
from app.db.tables.runs import Run
from app.db.transactions import Change
from app.patches.rules.outcomes import go_on_unchecked
from app.patches.rules.waiting import is_waiting_for_patch, keep_waiting
from app.runners.keys import AsRunner, runner_key, runner_of
from app.tasks.rules.loading import load_task
from app.tasks.rules.references import find_projects, repo_columns, repo_key

FORGET_AFTER = timedelta(days=30)

RunIds = Annotated[list[Name], Field(max_length=200)]

_COMPLETED = """SELECT * FROM runs WHERE id = ANY(%(ids)s) AND workspace_id = %(ws)s AND runner_id = %(runner)s
                AND ending = 'completed'"""


class RegisterRunner(WriteArgs):
    machine: Reference
    command: Reference
    """The name of the program that it runs."""
    slots: int = Field(1, ge=1, le=64)
    project_id: Reference | None = None
    labels: Labels | None = None
    clone_id: Name | None = None
    """Names its checkout. With one, each task that it completes waits for a patch."""
    repository: Reference | None = None
    trunk: Reference | None = None
    land: LandMode = LandMode.OFF


@operation(Scope.WRITE, "POST /runners", tool=False)
def register_runner(c: Change, args: RegisterRunner) -> Reply:
    """Announce a runner. Returns the key that its patches need, which it must keep from the commands that it runs."""
    if args.project_id:
        find_projects(c, args.project_id)  # Refuses one that is not there.
    repository = repo_columns(args.repository)["repo"]
    runner = c.insert(
        Runner,
        id=new_id("rn"),
        workspace_id=c.workspace.id,
        actor_id=str(c.actor.id),
        name=c.actor.name,
        machine=args.machine,
        command=args.command,
        slots=args.slots,
        project=args.project_id,
        labels=args.labels or [],
        clone_id=args.clone_id,
        repository=repository,
        repo_key=repository and repo_key(repository),
        trunk=args.trunk,
        land=args.land,
        started_at=c.now,
        seen_at=c.now,
    )
    c.event(EventType.RUNNER_STARTED, runnerId=runner.id, machine=runner.machine, command=runner.command)
    return {"runnerId": runner.id, "runnerKey": runner_key(runner.id)}


class ReportRunner(AsRunner):
    runs: RunIds | None = None
    """The runs that it is working on, or checking."""
    abandoned: RunIds | None = None
    """Completed runs whose patch it cannot send."""
    stopped: bool = False


@operation(Scope.WRITE, "POST /runners/report", tool=False)
def report_runner(c: Change, args: ReportRunner) -> Reply:
    """A runner's sign of life, which keeps its tasks waiting for their patches. `withdrawn` lists those that do not."""
    runner = runner_of(c, args.runner_key)
    c.update(Runner, runner, seen_at=c.now, stopped_at=c.now if args.stopped else runner.stopped_at)
    working, abandoned, withdrawn = args.runs or [], args.abandoned or [], []
    for run in c.all(Run, _COMPLETED, ids=working + abandoned, runner=runner.id) if working or abandoned else []:
        task = load_task(c, run.task)
        if not is_waiting_for_patch(task, run):
            withdrawn += [run.id] if run.id in working else []
        elif run.id in abandoned or args.stopped:
            go_on_unchecked(c, task, run)
        else:
            keep_waiting(c, task, run)
    return lean(withdrawn=withdrawn)


@chore
def forget_old_runners() -> None:
    with database() as sql:
        sql.run("DELETE FROM runners WHERE seen_at < dibs_now() - %(after)s", after=FORGET_AFTER)
