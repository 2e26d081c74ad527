"""Carrying out a plan, in the one change that made it."""

from typing import Any

from pydantic.alias_generators import to_camel

from app.core.ids import new_id, task_id
from app.core.replies import clip
from app.db.events import EventType
from app.db.tables.history import Comment
from app.db.tables.tasks import Dependency, Project, Sprint, Task
from app.db.tables.transfer import Origin
from app.db.transactions import Change
from app.tasks.rules.placing import KIND_OF, edit, place, recount
from app.transfer import origins
from app.transfer.bulk import copy_into
from app.transfer.links import Kind
from app.transfer.plan import Entry, Plan


def write(c: Change, plan: Plan) -> list[int]:
    """The numbers of the tasks that were made or changed."""
    entries, source = [*plan.new, *plan.known], plan.backlog.source
    plan.fence.log(c)
    _add_groups(c, plan)
    copy_into(c, Task, [_new_task(c, entry, source) for entry in plan.new])
    c.workspace.last_task += len(plan.new)
    for entry in plan.known:
        if entry.task and (entry.columns or entry.links):
            _update(c, entry, entry.task, source)
    links = [link for entry in entries for link in entry.links]
    copy_into(c, Dependency, [{"task": k.task, "depends_on": k.other} for k in links if k.kind is Kind.BLOCKER])
    recount(c, {link.waiting[0] for link in links})
    copy_into(c, Comment, [row for entry in entries for row in _comments(c, entry, source)])
    _remember(c, plan, entries)
    if changed := [entry.number for entry in entries if entry.changes]:
        c.event(EventType.IMPORTED, source=source, tasks=len(changed))
    return changed


def _add_groups(c: Change, plan: Plan) -> None:
    copy_into(c, Project, plan.groups.new_projects)
    copy_into(c, Sprint, plan.groups.new_sprints)
    for project in plan.groups.new_projects:
        c.event(EventType.PROJECT_CREATED, projectId=project["id"], name=project["name"])
    for sprint in plan.groups.new_sprints:
        c.event(EventType.SPRINT_CREATED, sprintId=sprint["id"], name=sprint["name"])


def _parent(entry: Entry) -> int | None:
    return next((link.other for link in entry.links if link.kind is Kind.PARENT), None)


def _assigned_by(c: Change, columns: dict[str, Any]) -> str | None:
    return columns["assignee_id"] and ("agent" if c.actor.is_agent else "person")


def _new_task(c: Change, entry: Entry, source: str) -> dict[str, Any]:
    item, columns = entry.draft.item, entry.columns
    finished = KIND_OF[columns["state"]] == "done"
    position = -c.next_seq if finished else c.next_seq
    c.event(EventType.CREATED, entry.number, title=item.title, source=source, sourceKey=item.key, status=item.status)
    return columns | {
        "number": entry.number,
        "position": float(position),
        "parent": _parent(entry),
        "assigned_by": _assigned_by(c, columns),
        "created_at": item.created_at or c.now,
        "updated_at": c.now,
        "finished_at": (item.closed_at or c.now) if finished else None,
    }


def _update(c: Change, entry: Entry, task: Task, source: str) -> None:
    values = dict(entry.columns)
    if "assignee_id" in values:
        values["assigned_by"] = _assigned_by(c, values)
    if parent := _parent(entry):
        values["parent"] = parent
    if state := values.pop("state", None):
        place(c, task, state, **values)
    else:
        edit(c, task, **values)
    c.event(EventType.UPDATED, task.number, source=source, state=state, changes=_changes(entry))


def _changes(entry: Entry) -> dict[str, Any]:
    shown = {to_camel(name): value for name, value in entry.columns.items() if name != "due_is_date"}
    for link in entry.links:
        shown["parentId" if link.kind is Kind.PARENT else "dependsOn"] = task_id(link.other)
    return {name: {"to": clip(value, 200) if isinstance(value, str) else value} for name, value in shown.items()}


def _comments(c: Change, entry: Entry, source: str) -> list[dict[str, Any]]:
    rows = []
    for comment in entry.comments.values():
        author = comment.author or source
        row = {"id": new_id("c"), "task": entry.number, "seq": c.next_seq, "author": author, "body": comment.body}
        rows.append(row | {"created_at": comment.at or c.now})
        c.event(EventType.COMMENTED, entry.number, commentId=row["id"], author=author, body=clip(comment.body, 300))
    return rows


def _remember(c: Change, plan: Plan, entries: list[Entry]) -> None:
    source = origins.family(plan.backlog)
    c.defer(
        "DELETE FROM origins WHERE workspace_id = %(ws)s AND source = %(source)s AND task = ANY(%(numbers)s::int[])",
        source=source,
        numbers=[entry.number for entry in plan.known],
    )
    rows = [
        {
            "task": entry.number,
            "source": source,
            "ref": entry.draft.item.ref,
            "aliases": [] if plan.backlog.reuses_ids else entry.draft.item.aliases,
            "first_imported_at": entry.origin.first_imported_at if entry.origin else c.now,
            "fields": entry.fields,
            "extras": [*(entry.origin.extras if entry.origin else []), *entry.comments, *(k.name for k in entry.links)],
        }
        for entry in entries
    ]
    copy_into(c, Origin, rows)
