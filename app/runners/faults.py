"""A runner's own faults, such as a spent quota. They are no task's fault, and a person is told once."""

from pydantic import Field

from app.claims.rules.runs import give_back
from app.core.actors import Scope
from app.core.arguments import Note
from app.core.catalogue import operation
from app.core.replies import Reply
from app.db.enums import Ending, ItemKind, State, Verdict
from app.db.events import EventType
from app.db.tables.patches import Runner
from app.db.tables.runs import Run
from app.db.transactions import Change
from app.inbox.rules.alerts import raise_alert, withdraw_alert
from app.inbox.rules.answers import resume_task
from app.inbox.rules.items import Stuck, close_item, open_items
from app.runners.keys import AsRunner, runner_of
from app.runners.registration import RunIds
from app.runners.rules.presence import ONLINE, fault_key, full_name
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import change_task

_FAILED = """SELECT * FROM runs WHERE id = ANY(%(ids)s) AND workspace_id = %(ws)s AND runner_id = %(runner)s
    AND NOT excused AND coalesce(ending, 'released') = 'released' ORDER BY started_at FOR NO KEY UPDATE"""
# Mending a fault may mean starting the runner with another command or in another folder.
_GONE_FROM_MACHINE = f"""SELECT * FROM runners WHERE workspace_id = %(ws)s AND actor_id = %(actor)s
    AND machine = %(machine)s AND retry_at IS NOT NULL AND NOT {ONLINE}"""


class ReportFault(AsRunner):
    runs: RunIds
    """Its runs that failed by this fault. Any that is live is given back."""
    message: Note
    detail: Note | None = None
    """The end of what the command printed."""
    retry_seconds: int = Field(ge=0, le=86_400)


@operation(Scope.WRITE, "POST /runners/fault", tool=False)
def report_fault(c: Change, args: ReportFault) -> Reply:
    """A runner says that it has a fault of its own. Those runs count against no task, and one alert is filed."""
    runner = runner_of(c, args.runner_key)
    for run in c.all(Run, _FAILED, ids=args.runs, runner=runner.id):
        _uncount_failure(c, run, "\n\n".join(filter(None, (args.message, args.detail))))
    c.update(Runner, runner, retry_at=c.after(args.retry_seconds))
    raise_alert(
        c,
        key=fault_key(runner),
        title=f"The runner {full_name(runner)} cannot do its work",
        message=args.message,
        detail=args.detail,
        raised_by_id=runner.actor_id,
        raised_by=runner.name,
    )
    return {"retryAt": runner.retry_at}


@operation(Scope.WRITE, "POST /runners/recovered", tool=False)
def report_recovery(c: Change, args: AsRunner) -> Reply:
    """A runner says that a run has succeeded, which withdraws the alert about its fault."""
    runner = runner_of(c, args.runner_key)
    for each in [runner, *c.all(Runner, _GONE_FROM_MACHINE, machine=runner.machine)]:
        c.update(Runner, each, retry_at=None)
        withdraw_alert(c, fault_key(each))
    return {}


def _uncount_failure(c: Change, run: Run, note: str) -> None:
    task = load_task(c, run.task)
    c.update(Run, run, excused=True)
    if not run.ended_at:
        c.event(EventType.RELEASED, task.number, runId=run.id, note=note, runnerFault=True)
        give_back(c, task, run, Ending.RELEASED, note)
        return
    # It was counted against its task before the fault was known, and may have made the task stuck.
    change_task(c, task, fruitless_runs=max(0, task.fruitless_runs - 1))
    c.event(EventType.EXCUSED, task.number, runId=run.id)
    for item in open_items(c, task) if task.state == State.WAITING else []:
        if item.kind == ItemKind.STUCK and item.body["reason"] == Stuck.ATTEMPTS:
            close_item(c, item, Verdict.WITHDRAWN)
            resume_task(c, task, item, None)
