"""Moving a card."""

from app.claims.rules.fencing import Permit, TaskWrite, permit, refuse_trashed
from app.claims.rules.leases import leased_run
from app.claims.rules.runs import end_run, give_back, live_run, withdraw
from app.core.actors import Scope
from app.core.arguments import Reference, TaskId
from app.core.catalogue import operation
from app.core.ids import hashed
from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.enums import AssignedBy, ColumnKind, Ending, State
from app.db.events import EventType
from app.db.tables.base import BoardColumn
from app.db.tables.runs import Run
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import ON_BOARD, Task
from app.db.transactions import Change
from app.tasks.fields import written
from app.tasks.rules.loading import load_task
from app.tasks.rules.placing import KIND_OF
from app.tasks.rules.references import find_column
from app.tasks.rules.writing import change_task
from app.tasks.safeguards import against_move


class MoveTask(TaskWrite):
    unlisted = TaskWrite.unlisted | {"beforeId"}

    id: TaskId
    column_id: Reference
    """Id or name. Agents are handed only what is in Todo."""
    before_id: TaskId | None = None
    """The card to put it above. Without one, it goes last."""


@operation(Scope.WRITE, "POST /tasks/{id}/move", grouped=True)
def move_task(c: Change, args: MoveTask) -> Reply:
    """Move a task to another column. To work on it or finish it, use start_task and complete_task instead."""
    if first := repeated_ending(c, args):
        return first
    task = load_task(c, args.id)
    refuse_trashed(task)
    column = find_column(c, args.column_id)
    objection = against_move(c, task, column["kind"])
    allowed = permit(c, task, args, takes_work=takes_work(task, column), objection=objection)
    relocate(c, task, column, allowed, args.before_id)
    return keep_if_ending(c, allowed, args, written(load_task(c, task.number)))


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


def relocate(c: Change, task: Task, column: BoardColumn, allowed: Permit, before: int | None = None) -> None:
    was = next(each["name"] for each in c.workspace.columns if each["id"] == task.column_id)
    spot = TaskChanges(column_id=column["id"], archived_at=None)
    if before is not None and before != task.number:
        spot["position"] = _position_above(c, column, before)
    elif column["kind"] != "done" or column["id"] == task.column_id:
        spot["position"] = float(c.next_seq)

    run_id, was_in_review = task.run_id, task.state == State.REVIEW
    if column["id"] == task.column_id or (allowed.own_run and column["kind"] == "doing"):
        change_task(c, task, **spot)
    else:
        _change_column(c, task, ColumnKind(column["kind"]), allowed, spot)
    ended = run_id if task.run_id is None else None
    # Either is a person's word against the work, so the task's next receipt is reviewed.
    stop = bool(ended) and c.actor.is_person and task.state == State.BACKLOG
    sent_back = was_in_review and task.state not in (State.REVIEW, State.DONE)
    c.event(
        EventType.MOVED,
        task.number,
        **{"from": was},
        to=column["name"],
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
            return  # It is before a person now, and the move cannot take it away from them.

    is_already_theirs = (task.assignee_id, task.assigned_by) == (c.actor.self_id, AssignedBy.PERSON)
    if kind == ColumnKind.DOING and c.actor.is_person and not is_already_theirs:
        spot |= {"assignee_id": c.actor.self_id, "assigned_by": AssignedBy.DRAG}
    elif kind in (ColumnKind.BACKLOG, ColumnKind.TODO) and task.assigned_by == AssignedBy.DRAG:
        spot |= {"assignee_id": None, "assigned_by": None}
    spot["state"] = task.state if task.finished_at and KIND_OF[task.state] == kind else State(kind)
    change_task(c, task, **spot)


def _position_above(c: Change, column: BoardColumn, before: int) -> float:
    in_column = f"workspace_id = %(ws)s AND column_id = %(column)s AND {ON_BOARD}"
    below = c.value(
        float, f"SELECT position FROM tasks WHERE {in_column} AND number = %(n)s", column=column["id"], n=before
    )
    if below is None:
        raise invalid("beforeId", f"That card is not in {column['name']}.", "Name one that is, or none.")
    above = c.value(
        float,
        f"SELECT max(position) FROM tasks WHERE {in_column} AND position < %(p)s",
        column=column["id"],
        p=below,
    )
    between = below - 1 if above is None else (above + below) / 2
    if between in (above, below):  # The gap has been halved away, so open it again.
        c.defer(
            f"UPDATE tasks SET position = position - 1 WHERE {in_column} AND position < %(p)s",
            column=column["id"],
            p=below,
        )
        between = below - 0.5
    return between
