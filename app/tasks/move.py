"""Moving a card."""

from app.claims.rules.fencing import Permit, TaskWrite, permit, refuse_trashed
from app.claims.rules.leases import leased_run
from app.claims.rules.runs import end_run, give_back, live_run, withdraw
from app.core.actors import Scope
from app.core.arguments import Reference, TaskId
from app.core.catalogue import operation
from app.core.ids import hashed
from app.core.replies import Reply
from app.db.enums import AssignedBy, ColumnKind, Ending, State
from app.db.events import EventType, differences
from app.db.tables.base import BoardColumn
from app.db.tables.runs import Run
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.fields import write_reply
from app.tasks.ordering import position_between
from app.tasks.rules.loading import load_task
from app.tasks.rules.references import find_column
from app.tasks.rules.writing import change_task
from app.tasks.safeguards import against_move

ITEM_STATES = (State.WAITING, State.REVIEW)
"""A task in one of these has an item in the Inbox."""


class MoveTask(TaskWrite):
    unlisted = TaskWrite.unlisted | {"beforeId", "afterId"}

    id: TaskId
    column_id: Reference
    """Id or name. Agents take only from Todo."""
    before_id: TaskId | None = None
    """The card to put it above. Without one, it goes last, or in Done first."""
    after_id: TaskId | None = None
    """The card to put it below. In Todo, either counts only among tasks of the same priority and due date."""


@operation(Scope.WRITE, "POST /tasks/{id}/move", grouped=True)
def move_task(c: Change, args: MoveTask) -> Reply:
    """Move a task to another column. To work on it, use start_task and complete_task instead."""
    if first := repeated_ending(c, args):
        return first
    task = load_task(c, args.id)
    refuse_trashed(task)
    column = find_column(c, args.column_id)
    objection = against_move(c, task, column["kind"])
    allowed = permit(c, task, args, takes_work=takes_work(task, column), objection=objection)
    relocate(c, task, column, allowed, position_between(c, task, column, args.after_id, args.before_id))
    return keep_if_ending(c, allowed, args, write_reply(load_task(c, task.number)))


def repeated_ending(c: Change, args: TaskWrite) -> Reply | None:
    """A holder's move can end its run. Sent again, it gets its first reply, and is not a write under a lost lease."""
    kept = args.lease_token and leased_run(c, args.lease_token).result
    return kept["reply"] if kept and kept.get("call") == _fingerprint(args) else None


def keep_if_ending(c: Change, allowed: Permit, args: TaskWrite, reply: Reply) -> Reply:
    if (run := allowed.own_run) and run.ended_at:
        c.update(Run, run, result={"call": _fingerprint(args), "reply": reply})
    return reply


def _fingerprint(args: TaskWrite) -> str:
    return hashed(args.model_dump_json(exclude={"lease_token", "idempotency_key"})).hex()


def takes_work(task: Task, column: BoardColumn) -> bool:
    return column["kind"] in ("doing", "done") and column["id"] != task.column_id


def relocate(
    c: Change,
    task: Task,
    column: BoardColumn,
    allowed: Permit,
    position: float | None = None,
    *,
    keep_assignee: bool = False,
) -> None:
    """`keep_assignee` is for a move that comes with a choice of assignee, even of nobody."""
    was, assignee = find_column(c, task.column_id)["name"], task.assignee
    spot = TaskChanges(column_id=column["id"], archived_at=None)
    if position is not None:
        spot["position"] = position
    elif column["kind"] != "done" or column["id"] == task.column_id:
        spot["position"] = float(c.next_seq)

    run_id, was_in_review = task.run_id, task.state in (State.REVIEW, State.LANDING)
    had_item = task.state in ITEM_STATES
    if column["id"] == task.column_id or (allowed.own_run and column["kind"] == "doing"):
        change_task(c, task, **spot)
    else:
        if not keep_assignee:
            spot |= _assignment(c, task, column)
        _change_column(c, task, ColumnKind(column["kind"]), allowed, spot)
    ended = run_id if task.run_id is None else None
    # Either is a person's objection to the work, so the task's next receipt is reviewed.
    stop = bool(ended) and c.actor.is_person and task.state == State.BACKLOG
    sent_back = was_in_review and task.state not in (State.REVIEW, State.LANDING, State.DONE)
    c.event(
        EventType.MOVED,
        task.number,
        **{"from": was},
        to=find_column(c, task.column_id)["name"],
        changes=differences({"assignee": assignee}, {"assignee": task.assignee}),
        withdrewItem=(had_item and task.state not in ITEM_STATES) or None,
        endedRun=ended,
        stop=stop or None,
        reason=f"Moved to {column['name']}." if stop else None,
        sentBack=sent_back or None,
        override=allowed.override,
    )


def _change_column(c: Change, task: Task, kind: ColumnKind, allowed: Permit, spot: TaskChanges) -> None:
    why = f"{c.actor.name} moved the task."
    if not c.actor.is_agent:
        withdraw(c, task, why)
    elif allowed.own_run and kind == ColumnKind.DONE:
        end_run(c, task, allowed.own_run, Ending.COMPLETED)
    elif run := allowed.own_run or live_run(c, task):
        give_back(c, task, run, Ending.RELEASED if allowed.own_run else Ending.FORCED, why)
        if task.state == State.WAITING:
            return  # The task is now in the Inbox, and this move must not take it out.

    if kind == ColumnKind.DOING and not task.entered_doing_at:
        spot["entered_doing_at"] = c.now
    if kind != ColumnKind.DONE or not task.finished_at:  # Between Done columns, it stays finished when it was.
        spot["state"] = State(kind)
    change_task(c, task, **spot)


def _assignment(c: Change, task: Task, column: BoardColumn) -> TaskChanges:
    """A person takes the card that they move to Doing, for as long as it stays there, unless it is somebody's."""
    if column["kind"] == "doing" and c.actor.is_person and task.assigned_by in (None, AssignedBy.CLAIM):
        return TaskChanges(assignee_id=c.actor.self_id, assigned_by=AssignedBy.DRAG)
    if column["kind"] in ("backlog", "todo") and task.assigned_by == AssignedBy.DRAG:
        return TaskChanges(assignee_id=None, assigned_by=None)
    return TaskChanges()
