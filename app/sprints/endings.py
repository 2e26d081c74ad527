"""Ending a sprint. Completing it carries its unfinished work over, and deleting it leaves its tasks in none."""

from typing import ClassVar

from app.claims.rules.fencing import TaskWrite, permit
from app.core.actors import Scope
from app.core.arguments import Name, Reference, WriteArgs
from app.core.catalogue import operation
from app.core.refusals import Code, Refusal, invalid
from app.core.replies import Reply, lean
from app.db.enums import SprintState
from app.db.events import EventType
from app.db.tables.tasks import Sprint, Task
from app.db.transactions import Change, Reading
from app.sprints.names import name_after
from app.sprints.planning import (
    SPRINT_ORDER,
    OneSprint,
    add_sprint,
    check_name,
    named_or_active,
    open_sprint,
    show_sprint,
)
from app.tasks.rules.loading import TASK
from app.tasks.rules.references import find_sprint, sprints_named
from app.tasks.rules.writing import change_tasks

_IN_SPRINT = "SELECT number FROM tasks WHERE sprint_id = %(id)s"
_UNFINISHED = "coalesce(finished_at, trashed_at, archived_at) IS NULL"


class CompleteSprint(WriteArgs):
    synonyms: ClassVar[dict[str, str]] = {"id": "sprintId"}
    unlisted = frozenset({"carryToNew", "carryToNone"})

    sprint_id: Reference | None = None
    """Default: the active sprint."""
    carry_to: Reference | None = None
    carry_to_new: Name | None = None
    """The name of a sprint to plan for the unfinished tasks."""
    carry_to_none: bool = False
    """Leave the unfinished tasks in no sprint."""


@operation(Scope.FULL, "POST /sprints/complete", destructive=True)
def complete_sprint(c: Change, args: CompleteSprint) -> Reply:
    """End the active sprint. Unfinished tasks go to carryTo, the next planned sprint, or a new one."""
    sprint = named_or_active(c, args.sprint_id)
    if sprint.state == SprintState.COMPLETED:
        return {"sprint": show_sprint(c, sprint), "carriedOver": 0}
    if sprint.state != SprintState.ACTIVE:
        raise invalid("sprintId", f"{sprint.name} has not started.", "Only the active sprint can be completed.")
    if sum(map(bool, (args.carry_to, args.carry_to_new, args.carry_to_none))) > 1:
        raise invalid("carryTo", "Work can go to only one place.", "Send one of carryTo, carryToNew and carryToNone.")
    target = open_sprint(c, args.carry_to, "carryTo") if args.carry_to else None
    if target and target.id == sprint.id:
        raise invalid("carryTo", "A sprint cannot carry work over to itself.", "Name a planned sprint, or none.")
    unfinished = c.values(int, f"{_IN_SPRINT} AND {_UNFINISHED} ORDER BY number", id=sprint.id)
    if c.actor.is_agent:
        for task in c.all(Task, f"{TASK} WHERE t.sprint_id = %(id)s AND {_UNFINISHED}", id=sprint.id):
            _permit_carrying(c, task)
    carried = len(unfinished)
    if carried and args.carry_to_new:
        check_name(c, sprint.id, args.carry_to_new, "carryToNew")
        target = add_sprint(c, args.carry_to_new)
    elif carried and not (target or args.carry_to_none):
        target = next_planned(c, sprint) or add_sprint(c, free_name_after(c, sprint.name))
    finished = c.values(int, f"{_IN_SPRINT} AND state = 'done' AND trashed_at IS NULL ORDER BY number", id=sprint.id)
    _reassign(c, unfinished, sprint, target)
    to = {"id": target.id, "name": target.name} if target and carried else None
    c.update(
        Sprint,
        sprint,
        state=SprintState.COMPLETED,
        completed_at=c.now,
        finished_tasks=finished,
        carried_tasks=unfinished,
        carried_to=to["name"] if to else None,
    )
    c.event(EventType.SPRINT_COMPLETED, sprintId=sprint.id, name=sprint.name, carriedOver=carried, carriedTo=to)
    return lean(sprint=show_sprint(c, sprint), carriedOver=carried, carriedTo=to)


@operation(Scope.PERSON, "DELETE /sprints/{sprintId}", tool=False, destructive=True)
def delete_sprint(c: Change, args: OneSprint) -> Reply:
    """Delete a sprint. Its tasks stay, in no sprint."""
    sprint = find_sprint(c, args.sprint_id)
    tasks = c.values(int, _IN_SPRINT, id=sprint.id)
    _reassign(c, tasks, sprint, None)
    c.defer("DELETE FROM sprints WHERE id = %(id)s", id=sprint.id)
    c.event(EventType.SPRINT_DELETED, sprintId=sprint.id, name=sprint.name)
    return {"sprintId": sprint.id, "tasks": len(tasks)}


def _permit_carrying(c: Change, task: Task) -> None:
    try:
        permit(c, task, TaskWrite())
    except Refusal as refusal:
        way_out = "Ask" if refusal.code is Code.LOCK_REQUIRED else "Try again once it is finished or released, or ask"
        refusal.hint = f"Completing the sprint would carry that task over. {way_out} a person."
        raise


def next_planned(r: Reading, sprint: Sprint) -> Sprint | None:
    """It passes over a sprint whose time has gone by, such as an imported one that was never closed."""
    return r.one(
        Sprint,
        f"""SELECT * FROM sprints WHERE workspace_id = %(ws)s AND state = 'planned'
            AND coalesce(ends_on >= %(today)s, starts_on >= %(began)s, true) ORDER BY {SPRINT_ORDER} LIMIT 1""",
        today=r.today,
        began=min(sprint.starts_on or r.today, r.today),
    )


def free_name_after(r: Reading, name: str) -> str:
    following = name_after(name)
    base, copy = following, 1
    while any(other.state != SprintState.COMPLETED for other in sprints_named(r, following)):
        copy += 1
        following = f"{base} ({copy})"
    return following


def _reassign(c: Change, tasks: list[int], sprint: Sprint, target: Sprint | None) -> None:
    """This ends no run and changes no brief, so it is not logged as an override."""
    to = target.id if target else None
    change_tasks(c, tasks, sprint_id=to)
    for number in tasks:
        c.event(EventType.UPDATED, number, changes={"sprintId": {"from": sprint.id, "to": to}})
