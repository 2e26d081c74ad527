"""How a run ends. Every way out frees the task or puts it before a person."""

from app.claims.rules.confirming import NEVER_USED, was_never_used
from app.claims.rules.leases import lease_lost, leased_run, renew_by_id
from app.db.enums import Ending, FollowUp, State
from app.db.events import EventType
from app.db.lease_tokens import run_id_of
from app.db.tables.base import Json
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.inbox.rules.items import Stuck, open_stuck_item, withdraw_items
from app.tasks.rules.loading import TASK, load_task
from app.tasks.rules.placing import NO_FOLLOW_UP, without_claimant
from app.tasks.rules.writing import change_task

MAX_FRUITLESS_RUNS = 3
TASK_OF_RUN = f"{TASK} WHERE t.workspace_id = %(ws)s AND t.number = (SELECT task FROM runs WHERE id = %(run)s)"


def latest_run(r: Reading, task: Task) -> Run:
    """Only for a task that has had one."""
    return r.only(
        Run,
        "SELECT * FROM runs WHERE task = %(task)s AND workspace_id = %(ws)s AND fencing = %(fencing)s",
        task=task.number,
        fencing=task.fencing,
    )


def live_run(r: Reading, task: Task) -> Run | None:
    return latest_run(r, task) if task.run_id else None


def run_and_task(c: Change, token: str, run_id: str | None = None) -> tuple[Run, Task]:
    """The run that the token names, live or not, and its task, in one round trip."""
    tasks = c.ahead(Task, TASK_OF_RUN, run=run_id_of(token))
    return leased_run(c, token, run_id), tasks()[0]


def run_under_lease(c: Change, token: str, run_id: str | None = None) -> Run:
    """The live run that the token names. The loop's own calls are fenced here, in every mode."""
    run = leased_run(c, token, run_id)
    if run.ended_at:
        raise lease_lost(run, load_task(c, run.task))
    return run


def renewed_run(c: Change, token: str, run_id: str | None = None, *, seconds: int = 0, by_hook: bool = False) -> Run:
    """As `run_under_lease`, with the lease renewed in the same round trip."""
    renew_by_id(c, run_id_of(token), seconds=seconds, by_hook=by_hook)
    return run_under_lease(c, token, run_id)


def end_run(
    c: Change, task: Task, run: Run, ending: Ending, note: str | None = None, receipt: Json | None = None
) -> None:
    """The caller gives the task its next state."""
    ended_at = run.expires_at if ending is Ending.EXPIRED else c.now
    c.update(Run, run, ended_at=ended_at, ending=ending, end_note=note, receipt=receipt)
    change_task(c, task, run_id=None)
    c.wake(run.id)


def give_back(c: Change, task: Task, run: Run, ending: Ending, note: str | None = None) -> None:
    """End a run that has no receipt."""
    end_run(c, task, run, ending, note)
    change_task(c, task, fruitless_runs=0 if run.asked else task.fruitless_runs + (not run.excused))
    follow_up = FollowUp.REWORK if task.rework_note else FollowUp.ANSWER if task.has_answers else None
    if run.step:  # Even under a lease that was never used, since a silent holder may have taken the step.
        open_stuck_item(c, task, run, Stuck.STEP_INTERRUPTED, run.step, NEVER_USED if was_never_used(run) else "")
    elif task.state == State.WAITING:
        change_task(c, task, state=State.WAITING, follow_up=follow_up, **without_claimant(task))
    elif task.fruitless_runs >= MAX_FRUITLESS_RUNS and not run.excused:
        open_stuck_item(c, task, run, Stuck.ATTEMPTS)
    else:
        change_task(c, task, state=State.TODO, follow_up=follow_up)


def force_end(c: Change, task: Task, run: Run, why: str, *, stop: bool = False) -> None:
    """End a run without its holder, whose next call is told why. A `stop` is a person's objection to the work."""
    c.event(EventType.FORCE_RELEASED, task.number, runId=run.id, holder=run.holder, reason=why, stop=stop or None)
    give_back(c, task, run, Ending.FORCED, why)


def withdraw(c: Change, task: Task, why: str) -> None:
    """End the task's run, Inbox items, pending checks and approval, because a person has taken the task over."""
    if run := live_run(c, task):
        end_run(c, task, run, Ending.FORCED, why)
    withdraw_items(c, task)
    change_task(c, task, verify_by=None, fruitless_runs=0, **NO_FOLLOW_UP)
