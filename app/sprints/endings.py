"""Ending a sprint. Completing it carries its unfinished work over, and deleting it leaves its tasks in none."""

import re
from dataclasses import dataclass
from typing import ClassVar

from app.claims.rules.fencing import TaskWrite, permit
from app.core.actors import Scope
from app.core.arguments import Reference, WriteArgs
from app.core.catalogue import operation
from app.core.refusals import Code, Refusal, invalid
from app.core.replies import Reply, lean
from app.db.enums import SprintState
from app.db.events import EventType
from app.db.tables.tasks import Sprint, Task
from app.db.transactions import Change
from app.sprints.planning import SPRINT_ORDER, OneSprint, add_sprint, named_or_active, open_sprint, show_sprint
from app.tasks.rules.loading import TASK
from app.tasks.rules.references import find_sprint
from app.tasks.rules.writing import change_tasks

_IN_SPRINT = "SELECT number, run_id FROM tasks WHERE sprint_id = %(id)s"
_UNFINISHED = "coalesce(finished_at, trashed_at, archived_at) IS NULL"


@dataclass(frozen=True, slots=True)
class _Member:
    number: int
    run_id: str | None


class CompleteSprint(WriteArgs):
    synonyms: ClassVar[dict[str, str]] = {"id": "sprintId"}
    unlisted = frozenset({"idempotencyKey"})

    sprint_id: Reference | None = None
    """Default: the active sprint."""
    carry_to: Reference | None = None
    """A planned sprint."""


@operation(Scope.FULL, "POST /sprints/complete", destructive=True)
def complete_sprint(c: Change, args: CompleteSprint) -> Reply:
    """End the active sprint. Unfinished tasks go to carryTo, the next planned sprint, or a new one."""
    sprint = named_or_active(c, args.sprint_id)
    if sprint.state == SprintState.COMPLETED:
        return {"sprint": show_sprint(c, sprint), "carriedOver": 0}
    if sprint.state != SprintState.ACTIVE:
        raise invalid("sprintId", f"{sprint.name} has not started.", "Only the active sprint can be completed.")
    target = open_sprint(c, args.carry_to, "carryTo") if args.carry_to else None
    if target and target.id == sprint.id:
        raise invalid("carryTo", "A sprint cannot carry work over to itself.", "Name a planned sprint, or none.")
    unfinished = c.all(_Member, f"{_IN_SPRINT} AND {_UNFINISHED}", id=sprint.id)
    if c.actor.is_agent:
        for task in c.all(Task, f"{TASK} WHERE t.sprint_id = %(id)s AND {_UNFINISHED}", id=sprint.id):
            _permit_carrying(c, task)
    carried = len(unfinished)
    if carried:
        target = target or _next(c, sprint)
        _reassign(c, unfinished, sprint, target)
    to = {"id": target.id, "name": target.name} if target and carried else None
    c.update(Sprint, sprint, state=SprintState.COMPLETED, completed_at=c.now)
    c.event(EventType.SPRINT_COMPLETED, sprintId=sprint.id, name=sprint.name, carriedOver=carried, carriedTo=to)
    return lean(sprint=show_sprint(c, sprint), carriedOver=carried, carriedTo=to)


@operation(Scope.PERSON, "DELETE /sprints/{sprintId}", tool=False, destructive=True)
def delete_sprint(c: Change, args: OneSprint) -> Reply:
    """Delete a sprint. Its tasks stay, in no sprint."""
    sprint = find_sprint(c, args.sprint_id)
    tasks = c.all(_Member, _IN_SPRINT, id=sprint.id)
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


def _next(c: Change, sprint: Sprint) -> Sprint:
    planned = f"SELECT * FROM sprints WHERE workspace_id = %(ws)s AND state = 'planned' ORDER BY {SPRINT_ORDER} LIMIT 1"
    numbered = re.fullmatch(r"(.*?)([0-9]{1,6})", sprint.name)
    name = f"{numbered[1]}{int(numbered[2]) + 1}" if numbered else f"{sprint.name[:190]} 2"
    return c.one(Sprint, planned) or add_sprint(c, name)


def _reassign(c: Change, tasks: list[_Member], sprint: Sprint, target: Sprint | None) -> None:
    """It ends no run. A sprint is any member's to end, so a person passes a lease here, and history marks that."""
    to = target.id if target else None
    change_tasks(c, [task.number for task in tasks], sprint_id=to)
    for task in tasks:
        override = (task.run_id and c.actor.is_person) or None
        c.event(EventType.UPDATED, task.number, changes={"sprintId": {"from": sprint.id, "to": to}}, override=override)
