"""Carrying out a plan, in the one change that made it."""

from pydantic.alias_generators import to_camel

from app.claims.rules.brief_changes import brief_of
from app.core.ids import new_id, task_id
from app.core.replies import clip
from app.db.enums import AssignedBy, ColumnKind
from app.db.events import EventType
from app.db.tables.base import Json
from app.db.tables.history import Comment
from app.db.tables.tasks import Project, Sprint, Task
from app.db.tables.transfer import Origin
from app.db.transactions import Change
from app.tasks.rules.placing import KIND_OF
from app.tasks.rules.project_twins import refuse_twins
from app.tasks.rules.references import repo_columns
from app.tasks.rules.repositories import repo_setter
from app.tasks.rules.writing import change_task, copy_dependencies, copy_tasks
from app.transfer import origins
from app.transfer.links import Kind
from app.transfer.plan import Entry, Plan


def write(c: Change, plan: Plan) -> list[int]:
    """The numbers of the tasks that were made or changed."""
    entries, source = [*plan.new, *plan.known], plan.backlog.source
    plan.rights.log(c)
    _add_groups(c, plan)
    copy_tasks(c, [_new_task(c, entry, source) for entry in plan.new])
    for entry in plan.known:
        if entry.task and (entry.columns or entry.links):
            _update(c, entry, entry.task, source)
    links = [link for entry in entries for link in entry.links]
    copy_dependencies(c, [(link.task, link.other) for link in links if link.kind is Kind.BLOCKER])
    c.copy(Comment, [row for entry in entries for row in _comments(c, entry, source)], workspace_id=c.workspace.id)
    _remember(c, plan, entries)
    if changed := [entry.number for entry in entries if entry.changes]:
        c.event(EventType.IMPORTED, source=source, tasks=len(changed))
    return changed


def _add_groups(c: Change, plan: Plan) -> None:
    projects = [{**new, **repo_columns(new["repo"]), **repo_setter(c, new["repo"])} for new in plan.groups.new_projects]
    refuse_twins(c, [str(project["name"]) for project in projects])
    c.copy(Project, projects, workspace_id=c.workspace.id)
    c.copy(Sprint, plan.groups.new_sprints, workspace_id=c.workspace.id)
    for project in plan.groups.new_projects:
        c.event(EventType.PROJECT_CREATED, projectId=project["id"], name=project["name"])
    for sprint in plan.groups.new_sprints:
        c.event(EventType.SPRINT_CREATED, sprintId=sprint["id"], name=sprint["name"])


def _assigned_by(c: Change, columns: Json) -> AssignedBy | None:
    return (AssignedBy.AGENT if c.actor.is_agent else AssignedBy.PERSON) if columns["assignee_id"] else None


def _new_task(c: Change, entry: Entry, source: str) -> Json:
    item, columns = entry.draft.item, entry.columns
    finished = KIND_OF[columns["state"]] == ColumnKind.DONE
    position = -c.next_seq if finished else c.next_seq
    c.event(EventType.CREATED, entry.number, title=item.title, source=source, sourceKey=item.key, status=item.status)
    return columns | {
        "number": entry.number,
        "position": float(position),
        "parent": entry.parent,
        "assigned_by": _assigned_by(c, columns),
        "created_at": item.created_at or c.now,
        "updated_at": c.now,
        "finished_at": (item.closed_at or c.now) if finished else None,
    }


def _update(c: Change, entry: Entry, task: Task, source: str) -> None:
    values = dict(entry.columns)
    if "assignee_id" in values:
        values["assigned_by"] = _assigned_by(c, values)
    if parent := entry.parent:
        values["parent"] = parent
    if entry.draft.item.closed_at and KIND_OF.get(values.get("state", "")) == ColumnKind.DONE:
        values["finished_at"] = entry.draft.item.closed_at
    changes = _changes(entry, task)
    change_task(c, task, **values)
    c.event(EventType.UPDATED, task.number, source=source, state=values.get("state"), changes=changes)


def _changes(entry: Entry, task: Task) -> Json:
    """Earlier wordings are kept whole, for history and for reviews."""
    shown = {to_camel(name): value for name, value in entry.columns.items() if name != "due_is_date"}
    for link in entry.links:
        shown["parentId" if link.kind is Kind.PARENT else "dependsOn"] = task_id(link.other)
    before = {name: {"from": text} for name, text in brief_of(task).items()}
    return {name: before.get(name, {}) | {"to": value} for name, value in shown.items()}


def _comments(c: Change, entry: Entry, source: str) -> list[Json]:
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
    c.copy(Origin, rows, workspace_id=c.workspace.id)
