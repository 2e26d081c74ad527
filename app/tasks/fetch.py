"""One task, whole."""

import re
from typing import Annotated

from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from app.claims.rules.leases import is_quiet
from app.claims.rules.readiness import blockers
from app.core.actors import Scope
from app.core.arguments import Args, Name, TaskId
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import MAX_CHARACTERS, Reply, fitted, lean, size_of, to_json
from app.core.workspace_paths import workspace_path
from app.db.enums import Ending, State
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.files.reading import fetch_file
from app.files.rules.listing import FILES_OF_TASK, SignedFile, show_file
from app.inbox.listing import show_item
from app.inbox.rules.answers import load_item
from app.inbox.rules.authors import COMMENTS_OF_TASK, SignedComment, show_comment
from app.inbox.rules.items import open_items, own_note
from app.inbox.rules.news import answered_questions, show_answer
from app.inbox.rules.objections import objections
from app.memory.operations import fetch_memory
from app.patches.rules.reading import show_latest_patch
from app.spending.rules.ledger import usage_of
from app.tasks.document import LISTED_SUBTASKS, Place, cursor_after_subtask, description_of, everything, page_of
from app.tasks.history import whole_event
from app.tasks.rules.loading import SUMMARY_COLUMNS, TaskSummary, describe, load_task, summary
from app.tasks.rules.references import find_project

_FIELDS_BUDGET = 13_000
_ENVELOPE = 200
_LEAST_TEXT = 1000
_RECENT = 10
_NOT_A_TASK = re.compile(r"[fmi]_.*|e_[0-9]{1,18}")


def _any_id(value: object, as_task: ValidatorFunctionWrapHandler) -> object:
    return value if isinstance(value, str) and _NOT_A_TASK.fullmatch(value) else as_task(value)


class Fetch(Args):
    id: Annotated[TaskId, WrapValidator(_any_id)]
    """Of a task, file, memory or item."""
    cursor: Name | None = None


@operation(Scope.READ, "GET /tasks/{id}")
def fetch(r: Reading, args: Fetch) -> Reply:
    """Read one whole task, with its holder, latest receipt and comments. Long text goes on at nextCursor."""
    if isinstance(args.id, str) and args.id.startswith("f_"):
        return fetch_file(r, args.id, args.cursor)
    start = Place.of(args.cursor)
    if isinstance(args.id, str):
        return _fetch_other(r, args.id, start)
    task = load_task(r, args.id)
    reply: Reply = {
        "id": task_id(task.number),
        "title": task.title,
        "url": r.link(workspace_path(r.workspace.id, f"/tasks/{task_id(task.number)}")),
    }
    if start.comment_id:
        return reply | page_of(everything(r, task, dict, start), _room_beside(reply))
    fields = _fields(r, task)
    shown, _ = fitted(fields, _FIELDS_BUDGET, "Text ending in … is cut, and long lists are too. text has all of it.")
    reply = reply if args.cursor else shown | reply
    # `text` is the description, unless something had to be left out: then it is everything, in pages.
    partial = shown is not fields or "earlierComments" in fields
    parts = everything(r, task, lambda: fields, start) if partial else iter([(start, description_of(task))])
    page = page_of(parts, _room_beside(reply))
    if "moreSubtasks" in fields and not partial:
        page.setdefault("nextCursor", cursor_after_subtask(fields["subtasks"][-1]))
    return reply | page


def _fetch_other(r: Reading, other_id: str, start: Place) -> Reply:
    """A memory; or an Inbox item or an event that a list had to cut, whose `text` is its JSON."""
    if other_id.startswith("m_"):
        return fetch_memory(r, other_id)
    if other_id.startswith("i_"):
        item = load_item(r, other_id, "id")
        whole, title, path = show_item(item), item.body["title"], f"/inbox/{item.id}"
    else:
        whole = whole_event(r, int(other_id.removeprefix("e_")))
        title, path = whole["type"], f"/tasks/{whole['taskId']}#history" if "taskId" in whole else "/board"
    reply = {"id": other_id, "title": title, "url": r.link(workspace_path(r.workspace.id, path))}
    return reply | page_of(iter([(start, to_json(whole).decode())]), _room_beside(reply))


def _room_beside(reply: Reply) -> int:
    return max(MAX_CHARACTERS - _ENVELOPE - size_of(reply), _LEAST_TEXT)


def _fields(r: Reading, task: Task) -> Reply:
    files = r.ahead(SignedFile, FILES_OF_TASK, task=task.number)
    runs = _runs(r, task, _RECENT)
    receipted = next((run for run in runs if run.receipt), None)
    latest = f"{COMMENTS_OF_TASK} ORDER BY c.seq DESC, c.id DESC LIMIT {_RECENT + 1}"
    comments = r.all(SignedComment, latest, task=task.number)[::-1]
    subtasks = r.all(
        TaskSummary,
        f"""SELECT {SUMMARY_COLUMNS} FROM tasks t WHERE parent = %(task)s AND workspace_id = %(ws)s
            AND trashed_at IS NULL ORDER BY number LIMIT {LISTED_SUBTASKS + 1}""",
        task=task.number,
    )
    project = find_project(r, task.project_id) if task.project_id else None
    waiting = open_items(r, task) if task.state in (State.WAITING, State.REVIEW) else []
    may_have_patch = task.fencing > len(runs) or any(run.branch for run in runs)
    return describe(task) | lean(
        column=next(column["name"] for column in r.workspace.columns if column["id"] == task.column_id),
        project=project and project.name,
        projectInstructions=project and project.instructions,
        blockedBy=blockers(r, task) if task.blockers or task.blocked_by_ancestor else None,
        subtasks=[summary(each) for each in subtasks[:LISTED_SUBTASKS]],
        moreSubtasks="Follow nextCursor: text ends with the others." if len(subtasks) > LISTED_SUBTASKS else None,
        holder=runs[0].holder if task.run_id else None,
        runs=[_run(r, run) for run in runs],
        waitingOn=[lean(itemId=item.id, kind=item.kind, question=item.body.get("question")) for item in waiting],
        answers=[show_answer(item) for item in answered_questions(r, task)],
        stops=objections(r, task, ended_runs=task.fencing - bool(task.run_id)).stops,
        reworkNote=task.rework_note,
        approvedStep=task.approved_step,
        receipt=receipted and receipted.receipt,
        checks=receipted and receipted.checks,
        patch=show_latest_patch(r, task.number) if may_have_patch else None,
        lateReceipt=next((run.late_receipt for run in runs if run.late_receipt), None),
        files=[show_file(each) for each in files()],
        comments=[show_comment(comment) for comment in comments[-_RECENT:]],
        earlierComments="They are in text." if len(comments) > _RECENT else None,
        createdAt=task.created_at,
        updatedAt=task.updated_at,
    )


def _run(r: Reading, run: Run) -> Reply:
    shown = lean(runId=run.id, holder=run.holder, startedAt=run.started_at, branch=run.branch)
    shown |= {"usage": used.show()} if (used := usage_of(run)) else {}
    if run.ended_at:
        reason = run.end_note if run.ending == Ending.FORCED else None
        return shown | lean(ending=run.ending, endedAt=run.ended_at, note=own_note(run), endReason=reason)
    quiet = is_quiet(run, r.now) or None
    return shown | lean(note=run.last_note, lastSeenAt=run.seen_at, expiresAt=run.expires_at, quiet=quiet)


def _runs(r: Reading, task: Task, limit: int) -> list[Run]:
    latest = "SELECT * FROM runs WHERE task = %(task)s AND workspace_id = %(ws)s ORDER BY fencing DESC LIMIT %(n)s"
    return r.all(Run, latest, task=task.number, n=limit) if task.fencing else []
