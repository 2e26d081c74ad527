"""Writing tasks. Every write passes through here, which keeps the version, the counts and the search index true."""

from collections.abc import Collection, Mapping, Sequence, Set
from typing import Unpack

from app.db import rows, search_index
from app.db.enums import ColumnKind, State
from app.db.tables.base import Json
from app.db.tables.task_changes import BOOKKEEPING, TaskChanges
from app.db.tables.tasks import Dependency, Task
from app.db.transactions import Change
from app.tasks.rules import ancestors, counts
from app.tasks.rules.indexing import SEARCHED, index_task
from app.tasks.rules.placing import KIND_OF, first_column, placement
from app.tasks.rules.resources import resource_key
from app.tasks.rules.teammates import notify_of_edit
from app.tasks.rules.timing import TIMING_FOLLOWS, timing_of

_RETIRE_ANSWERS = """UPDATE items SET retired_at = %(now)s
    WHERE task = %(task)s AND workspace_id = %(ws)s AND verdict = 'answer' AND retired_at IS NULL"""
_ADD_DEPENDENCIES = """INSERT INTO dependencies (task, workspace_id, depends_on)
    SELECT %(task)s, %(ws)s, unnest(%(numbers)s::int[])"""
_REMOVE_DEPENDENCIES = "DELETE FROM dependencies WHERE task = %(task)s AND workspace_id = %(ws)s"
_FORGET_TEMPLATES = "UPDATE tasks SET copy_of = NULL WHERE copy_of = ANY(%(numbers)s::int[]) AND workspace_id = %(ws)s"
_SHIFT_UP = "UPDATE tasks SET position = position - 1 WHERE workspace_id = %(ws)s AND number = ANY(%(numbers)s::int[])"
_END_POSTPONEMENTS = """UPDATE tasks SET is_postponed = false
    WHERE workspace_id = %(ws)s AND is_postponed AND not_before <= %(now)s RETURNING number"""
_WITH_TIMES = """SELECT * FROM tasks WHERE workspace_id = %(ws)s
    AND (not_before > %(now)s OR is_postponed OR repeat IS NOT NULL OR next_copy_at IS NOT NULL)"""
# Changing one of these takes more than a single statement over many tasks.
_ONE_AT_A_TIME = SEARCHED | BOOKKEEPING | {"state", "depends_on", "resources", "verification", "not_before", "repeat"}


def add_tasks(c: Change, new: Sequence[TaskChanges]) -> list[Task]:
    """They are numbered in order from `last_task + 1`, and may name each other as parent or dependency.

    Each needs a title. The caller records the events, and refuses loops.
    """
    made = [_insert(c, fields, c.next_seq + place) for place, fields in enumerate(new)]
    for task in made:
        if task.depends_on:
            c.defer(_ADD_DEPENDENCIES, task=task.number, numbers=task.depends_on)
    counts.count_blockers(c, [task.number for task in made if task.depends_on])
    counts.add_to_parents(c, [task.number for task in made if task.parent])
    ancestors.refresh_from(c, [task.number for task in made if task.parent or task.depends_on])
    return made


def change_task(c: Change, task: Task, /, **changes: Unpack[TaskChanges]) -> None:
    """Change a task, in the database and in memory.

    A new `state` brings its column and all else that follows from it, unless `changes` says otherwise.
    The version moves on, unless only `BOOKKEEPING` is named. The caller records the event, and refuses loops.
    """
    was, effect, old_description = task.state, _effect_on_subtasks(task), task.description
    if "state" in changes:
        if task.has_answers and KIND_OF[changes["state"]] == ColumnKind.DONE:
            c.defer(_RETIRE_ANSWERS, task=task.number)
        changes = placement(c, task, changes["state"]) | changes
    values = _columns(changes)
    if not changes or changes.keys() - BOOKKEEPING:
        values |= {"version": task.version + 1, "updated_at": c.now}
    differing = {name for name, value in changes.items() if getattr(task, name) != value}
    relinked = [task.number] if differing & {"parent", "depends_on"} else []
    if "parent" in differing:  # Whether an ancestor depends on its own subtask can change with the parent.
        relinked += ancestors.with_blockers_above(c, [task.parent, changes["parent"]])

    has_parent = task.parent or changes.get("parent")
    with counts.keeping_subtask_counts(c, [task.number] if has_parent else [], differing):
        c.update(Task, task, **values)
    if differing & TIMING_FOLLOWS:
        update_timing(c, task)
    if "depends_on" in differing:
        _set_dependencies(c, task, changes["depends_on"])
    ancestors.refresh_from(c, relinked)
    if _effect_on_subtasks(task) != effect:
        ancestors.refresh_below(c, task)
    if task.has_dependents and (task.state == State.DONE) != (was == State.DONE):
        counts.count_blockers_of_dependents(c, task.number)
        ancestors.refresh_below_dependents(c, task)
    if "assignee_id" in differing:
        rows.assign(task, {"assignee": _name_of(c, task.assignee_id)})
    notify_of_edit(c, task, is_newly_assigned="assignee_id" in differing, old_description=old_description)
    if differing & SEARCHED:
        index_task(c, task)


def change_tasks(c: Change, numbers: Collection[int], /, **changes: Unpack[TaskChanges]) -> None:
    """Give many tasks the same project, sprint, column, assignee, parent or the like, in one statement.

    With no changes, it only moves their versions on.
    """
    if refused := changes.keys() & _ONE_AT_A_TIME:
        raise ValueError(f"Use change_task to change {', '.join(sorted(refused))}.")
    if not numbers:
        return
    assignments = "".join(f", {Task.__table__.c[name].name} = %({name})s" for name in changes)
    with counts.keeping_subtask_counts(c, numbers, changes.keys()):
        c.defer(
            f"""UPDATE tasks SET version = version + 1, updated_at = %(now)s{assignments}
                WHERE workspace_id = %(ws)s AND number = ANY(%(numbers)s::int[])""",
            numbers=list(numbers),
            **changes,
        )
    if changes.keys() & {"parent", "trashed_at"}:
        ancestors.refresh_from(c, list(numbers))


def shift_up(c: Change, numbers: list[int]) -> None:
    """Make room below these cards in their column. Their order is unchanged, so their versions stay."""
    c.defer(_SHIFT_UP, numbers=numbers)


def delete_tasks(c: Change, numbers: list[int], *, orphans: Set[int], dependents: Set[int]) -> None:
    """For tasks in the trash. `orphans` are their subtasks that stay, and `dependents` the others that lose a link."""
    change_tasks(c, orphans, parent=None)
    change_tasks(c, dependents)
    c.defer("DELETE FROM tasks WHERE workspace_id = %(ws)s AND number = ANY(%(numbers)s::int[])", numbers=numbers)
    c.defer(_FORGET_TEMPLATES, numbers=numbers)
    search_index.unindex_tasks(c, numbers)
    counts.count_blockers(c, orphans | dependents)
    ancestors.refresh_from(c, list(orphans | dependents))


def copy_tasks(c: Change, new: Sequence[Json]) -> None:
    """As `add_tasks`, for the thousands of an import. Each row has the first one's columns, its number among them.

    Indexing is half of an import's work, so the caller does that afterwards, in short turns at the lock.
    """
    c.copy(Task, [row | _resource_keys(row.get("resources", [])) for row in new], workspace_id=c.workspace.id)
    c.workspace.last_task = max([c.workspace.last_task, *(row["number"] for row in new)])
    subtasks = [row["number"] for row in new if row["parent"]]
    counts.add_to_parents(c, subtasks)
    ancestors.refresh_from(c, subtasks)


def copy_dependencies(c: Change, links: Sequence[tuple[int, int]]) -> None:
    """Each is a task, and one that it does not yet depend on. Call it once the import's tasks are written."""
    c.copy(Dependency, [{"task": task, "depends_on": other} for task, other in links], workspace_id=c.workspace.id)
    waiting = list({task for task, _ in links})
    counts.count_blockers(c, waiting)
    ancestors.refresh_from(c, waiting)


def end_postponements(c: Change) -> int:
    """Let the tasks whose `not_before` has come into the queue. Returns how many there were."""
    numbers = c.values(int, _END_POSTPONEMENTS)
    ancestors.refresh_below_each(c, numbers)
    return len(numbers)


def update_timing(c: Change, task: Task) -> None:
    """Also moves a template on to its first time after now. The version stays, since nobody has edited it."""
    is_postponed, next_copy_at = timing_of(c, task)
    if (is_postponed, next_copy_at) != (task.is_postponed, task.next_copy_at):
        c.update(Task, task, is_postponed=is_postponed, next_copy_at=next_copy_at)


def rebuild_timing(c: Change) -> None:
    """Call after an import, or when the workspace's time zone has changed."""
    tasks = c.all(Task, _WITH_TIMES)
    for task in tasks:
        update_timing(c, task)
    ancestors.refresh_below_each(c, [task.number for task in tasks])


def rebuild_derived(c: Change) -> None:
    """Work out every task's counts, timing and resource keys afresh, whatever they hold now."""
    counts.count_afresh(c)
    rebuild_timing(c)
    mine = "FROM tasks t WHERE workspace_id = %(ws)s"
    ancestors.refresh_from(c, c.values(int, f"SELECT number {mine} AND (parent IS NOT NULL OR blocked_by_ancestor)"))
    for task in c.all(Task, f"SELECT * {mine} AND (resources <> '{{}}' OR resource_keys <> '{{}}')"):
        c.update(Task, task, **_resource_keys(task.resources))


def _insert(c: Change, fields: TaskChanges, seq: int) -> Task:
    state = fields.get("state", State.BACKLOG)
    kind = KIND_OF[state]
    values: dict[str, object] = {"state": state, "column_id": first_column(c, kind)["id"], "position": float(seq)}
    if kind == ColumnKind.DONE:
        values |= {"finished_at": c.now, "position": -float(seq)}
    elif kind == ColumnKind.DOING:
        values["entered_doing_at"] = c.now
    c.workspace.last_task += 1
    identity = {"workspace_id": c.workspace.id, "number": c.workspace.last_task}
    task = c.insert(Task, **identity, created_at=c.now, updated_at=c.now, **(values | _columns(fields)))
    rows.assign(task, {"depends_on": sorted(set(fields.get("depends_on", [])))})
    if not task.assignee_id:
        rows.assign(task, {"assignee": None})
    if fields.get("not_before") or fields.get("repeat"):
        update_timing(c, task)
    # Those whom a template mentions were told when it was written.
    notify_of_edit(c, task, is_newly_assigned=True, old_description=task.description if task.copy_of else None)
    index_task(c, task)
    return task


def _effect_on_subtasks(task: Task) -> tuple[bool, ...]:
    """What decides whether a task keeps its subtasks waiting."""
    is_open = not task.finished_at
    return (
        bool(task.trashed_at),
        task.state == State.DROPPED,
        bool(task.blockers) and is_open,
        task.is_postponed and is_open,
    )


def _columns(changes: TaskChanges) -> dict[str, object]:
    values: Mapping[str, object] = changes
    columns = {name: value for name, value in values.items() if name != "depends_on"}
    if "resources" in changes:
        columns |= _resource_keys(changes["resources"])
    return columns


def _resource_keys(resources: list[str]) -> dict[str, list[str]]:
    return {"resource_keys": [resource_key(each) for each in resources]}


def _set_dependencies(c: Change, task: Task, depends_on: list[int]) -> None:
    rows.assign(task, {"depends_on": sorted(set(depends_on))})
    c.defer(_REMOVE_DEPENDENCIES, task=task.number)
    c.defer(_ADD_DEPENDENCIES, task=task.number, numbers=task.depends_on)
    counts.count_blockers(c, [task.number])


def _name_of(c: Change, actor_id: str | None) -> str | None:
    if actor_id is None:
        return None
    if actor_id == c.actor.self_id:  # As when a task is claimed, which must cost no further query.
        return c.actor.name
    return c.value(str, "SELECT name FROM actors WHERE id = %(id)s", id=actor_id)
