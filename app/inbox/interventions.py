"""What a person can do about a run, or finished work, without waiting for an item."""

from app.claims.rules.fencing import refuse_trashed
from app.claims.rules.runs import force_end, latest_run, withdraw
from app.core.actors import Scope
from app.core.arguments import Name, Note, TaskId, WriteArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import Code, Refusal, invalid
from app.core.replies import Reply
from app.db.enums import Ending, FileOwner, FollowUp, State
from app.db.events import EventType
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.files.rules.attaching import FileIds, attach_uploads
from app.inbox.approvals import approval
from app.inbox.rules.objections import objections
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import change_task


class EndRun(WriteArgs):
    unlisted = frozenset({"runId"})

    id: TaskId
    reason: Note
    run_id: Name | None = None
    """End the run only if it is this one."""


@operation(Scope.PERSON, "POST /tasks/{id}/force-release", destructive=True)
def force_release(c: Change, args: EndRun) -> Reply:
    """End a task's live run. Its agent is told why, and the task goes to the next agent."""
    return _end_live_run(c, args, State.TODO)


@operation(Scope.PERSON, "POST /tasks/{id}/stop", destructive=True)
def stop_task(c: Change, args: EndRun) -> Reply:
    """End a task's run, check or landing, and put the task in Backlog."""
    return _end_live_run(c, args, State.BACKLOG)


def _end_live_run(c: Change, args: EndRun, then: State) -> Reply:
    task = load_task(c, args.id)
    run = c.one(  # A retry must find the run that it named, even once a newer one has begun.
        Run,
        """SELECT * FROM runs WHERE task = %(task)s AND workspace_id = %(ws)s AND id = coalesce(%(run)s, id)
           ORDER BY fencing DESC LIMIT 1""",
        task=task.number,
        run=args.run_id,
    )
    if run and run.result and (run.ending, run.end_note) == (Ending.FORCED, args.reason):
        return run.result
    if run and run.receipt and run.fencing == task.fencing and then == State.BACKLOG:
        return _stop_after_receipt(c, task, run, args.reason)
    if not run or run.ended_at:
        raise invalid("id", f"That run on {task_id(task.number)} is not live.", "Look at the task again.")
    if then == State.BACKLOG:
        _stop(c, task, run, args.reason)
    else:
        force_end(c, task, run, args.reason, stop=True)
    result = {"id": task_id(task.number), "state": task.state, "runId": run.id}
    c.update(Run, run, result=result)
    return result


def _stop_after_receipt(c: Change, task: Task, run: Run, reason: str) -> Reply:
    """The agent may have completed a moment before the person pressed Stop. Its work must not go on to the trunk."""
    name = task_id(task.number)
    stops = objections(c, task, ended_runs=task.fencing).stops
    if task.state in (State.VERIFYING, State.LANDING):
        _stop(c, task, run, reason)
    elif not any((stop["runId"], stop["reason"]) == (run.id, reason) for stop in stops):  # Otherwise it is a retry.
        raise invalid("id", f"That run on {name} is not live, and the task is in {task.state}.", "Look at it again.")
    return {"id": name, "state": task.state, "runId": run.id}


def _stop(c: Change, task: Task, run: Run, reason: str) -> None:
    stop = {"runId": run.id, "holder": run.holder, "reason": reason, "stop": True, "toBacklog": True}
    c.event(EventType.FORCE_RELEASED, task.number, **stop)
    withdraw(c, task, reason)
    change_task(c, task, state=State.BACKLOG)


class SendBack(WriteArgs):
    unlisted = frozenset({"fileIds"})

    id: TaskId
    note: Note
    file_ids: FileIds | None = None
    """Of files that you have uploaded, to go with the note."""


@operation(Scope.PERSON, "POST /tasks/{id}/send-back")
def send_back(c: Change, args: SendBack) -> Reply:
    """Reopen a Done or landing task with a note."""
    task = load_task(c, args.id)
    refuse_trashed(task)
    name = task_id(task.number)
    if task.state in (State.DONE, State.LANDING):
        last_holder = latest_run(c, task).actor_id if task.fencing else None
        change_task(c, task, follow_up=FollowUp.REWORK, follow_up_for=last_holder, rework_note=args.note)
        change_task(c, task, state=State.TODO)
        attach_uploads(c, task.number, args.file_ids, FileOwner.NOTE)
        c.event(EventType.REWORK, task.number, note=args.note)
        c.wake(last_holder or name)
    elif task.rework_note != args.note or task.state == State.REVIEW:  # Otherwise this is a retry of the call.
        hint = "Give its Inbox item the verdict rework." if task.state == State.REVIEW else "Comment on it instead."
        raise invalid("id", f"Only a Done or landing task can be sent back, and {name} is in {task.state}.", hint)
    return {"id": name, "state": task.state}


class ApproveStep(WriteArgs):
    id: TaskId
    run_id: Name
    """The run whose receipt proposed the step, so that only the step that was seen is approved."""


@operation(Scope.PERSON, "POST /tasks/{id}/approve-step", tool=False)
def approve_step(c: Change, args: ApproveStep) -> Reply:
    """Approve the next step that a Done task's receipt proposed."""
    task = load_task(c, args.id)
    refuse_trashed(task)
    run = latest_run(c, task) if task.fencing else None
    step = run and run.id == args.run_id and (run.receipt or {}).get("nextStep")
    if not run or not step:
        raise invalid("runId", "That is not the task's latest receipt with a next step.", "Look at the task again.")
    if task.approved_step != step:
        if task.state != State.DONE or run.next_step_approved:
            message = f"{task_id(task.number)} no longer offers that step."
            raise Refusal(Code.ALREADY_RESOLVED, message, "Look at the task again.", outcome=task.state)
        c.update(Run, run, next_step_approved=True)
        change_task(c, task, **(approval(c, step, run.actor_id) | {"state": State.TODO}))
        c.event(EventType.STEP_APPROVED, task.number, runId=run.id, step=step)
        c.wake(run.actor_id or run.id)
    return {"id": task_id(task.number), "state": task.state, "approvedStep": step}
