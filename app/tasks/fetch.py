"""One task, whole."""

from typing import Annotated, Any

from pydantic import WrapValidator

from app.claims.rules.leases import is_quiet
from app.claims.rules.readiness import blockers
from app.core.actors import Scope
from app.core.arguments import Args, Name, TaskId, cursor_parts
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import MAX_CHARACTERS, Reply, fitted, lean, to_json
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.inbox.rules.items import open_items
from app.inbox.rules.news import answered_questions, show_answer, show_comment
from app.memory.operations import fetch_memory
from app.tasks.rules.loading import SUMMARY_COLUMNS, describe, load_task, summary
from app.tasks.rules.references import find_project

_FIELDS_BUDGET = 13_000
_ENVELOPE = 200
_RECENT = 10
_SUBTASKS = 50


class Fetch(Args):
    id: Annotated[TaskId, WrapValidator(lambda value, task: value if str(value).startswith("m_") else task(value))]
    """A task's, or a memory's from search."""
    cursor: Name | None = None


@operation(Scope.READ, "GET /tasks/{id}")
def fetch(r: Reading, args: Fetch) -> Reply:
    """Read one whole task, with its holder, latest receipt and comments. Long text goes on at nextCursor."""
    if isinstance(args.id, str):
        return fetch_memory(r, args.id)
    task = load_task(r, args.id)
    (offset,) = cursor_parts(args.cursor, int) or (0,)
    fields = _fields(r, task)
    shown, _ = fitted(fields, _FIELDS_BUDGET)
    # `text` is the description, unless something had to be left out: then it is everything, in pages.
    partial = shown is not fields or "earlierComments" in fields
    text = _document(r, task, fields) if partial else task.description or task.title
    reply = {"id": shown["id"], "title": task.title} if offset else shown
    reply = reply | {"url": r.link(f"/tasks/{task_id(task.number)}")}

    room = MAX_CHARACTERS - _ENVELOPE - len(to_json(reply).decode())
    part = text[max(offset, 0) :][:room]
    while (size := len(to_json(part).decode())) > room:
        part = part[: len(part) * room // size]
    end = max(offset, 0) + len(part)
    return reply | {"text": part} | ({"nextCursor": str(end)} if end < len(text) else {})


def _fields(r: Reading, task: Task) -> Reply:
    runs = _runs(r, task, _RECENT)
    receipted = next((run for run in runs if run.receipt), None)
    comments = _comments(r, task, _RECENT + 1)
    subtasks = r.all(
        f"""SELECT {SUMMARY_COLUMNS} FROM tasks t WHERE parent = %(task)s AND workspace_id = %(ws)s
            AND trashed_at IS NULL ORDER BY number LIMIT {_SUBTASKS + 1}""",
        task=task.number,
    )
    waiting = open_items(r, task) if task.state in ("waiting", "review") else []
    return describe(task) | lean(
        column=next(column["name"] for column in r.workspace.columns if column["id"] == task.column_id),
        project=task.project_id and find_project(r, task.project_id).name,
        blockedBy=blockers(r, task) if task.blockers or task.blocked_by_ancestor else None,
        subtasks=[summary(each) for each in subtasks[:_SUBTASKS]],
        moreSubtasks="list_tasks with parentId pages them." if len(subtasks) > _SUBTASKS else None,
        holder=runs[0].holder if task.run_id else None,
        runs=[_run(r, run) for run in runs],
        waitingOn=[lean(itemId=item.id, kind=item.kind, question=item.body.get("question")) for item in waiting],
        answers=[show_answer(item) for item in answered_questions(r, task)],
        reworkNote=task.rework_note,
        approvedStep=task.approved_step,
        receipt=receipted and receipted.receipt,
        checks=receipted and receipted.checks,
        lateReceipt=next((run.late_receipt for run in runs if run.late_receipt), None),
        comments=[show_comment(comment) for comment in comments[-_RECENT:]],
        earlierComments="They are in text." if len(comments) > _RECENT else None,
        createdAt=task.created_at,
        updatedAt=task.updated_at,
    )


def _run(r: Reading, run: Run) -> Reply:
    shown = lean(runId=run.id, holder=run.holder, startedAt=run.started_at, branch=run.branch)
    if run.ended_at:
        return shown | lean(ending=run.ending, endedAt=run.ended_at, note=run.end_note or run.last_note)
    quiet = is_quiet(run, r.now) or None
    return shown | lean(note=run.last_note, lastSeenAt=run.seen_at, expiresAt=run.expires_at, quiet=quiet)


def _document(r: Reading, task: Task, fields: Reply) -> str:
    """Everything that can be long, as Markdown."""
    parts = [task.description or task.title]
    for name in ("outcome", "scope", "doneCheck", "evidence", "stopAt", "reworkNote", "approvedStep"):
        parts += [f"## {name}\n\n{fields[name]}"] if name in fields else []
    for name in ("verification", "answers", "receipt", "lateReceipt"):
        parts += [f"## {name}\n\n{to_json(fields[name]).decode()}"] if name in fields else []
    parts += [f"## Comment by {each.author}\n\n{each.body}" for each in _comments(r, task, None)]
    return "\n\n".join(parts)


def _runs(r: Reading, task: Task, limit: int) -> list[Run]:
    latest = "SELECT * FROM runs WHERE task = %(task)s AND workspace_id = %(ws)s ORDER BY fencing DESC LIMIT %(n)s"
    return r.all(latest, task=task.number, n=limit) if task.fencing else []


def _comments(r: Reading, task: Task, limit: int | None) -> list[Any]:
    latest = "SELECT * FROM comments WHERE task = %(task)s AND workspace_id = %(ws)s ORDER BY seq DESC LIMIT %(n)s"
    return r.all(latest, task=task.number, n=limit)[::-1]
