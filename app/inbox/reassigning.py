"""Giving the next try at a task to another connection."""

from app.core.refusals import invalid
from app.db.enums import ActorKind, AssignedBy
from app.db.events import EventType
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.rules.references import find_assignee
from app.tasks.rules.writing import change_task


def reassign(c: Change, task: Task, reference: str) -> str:
    """Assign the task, and return the connection's id."""
    connection = find_assignee(c, reference)
    if connection.kind != ActorKind.CONNECTION or connection.scope == "read":
        raise invalid("assignee", f"{connection.name} is not an agent that can work.", "Name an agent's connection.")
    c.event(EventType.UPDATED, task.number, changes={"assignee": {"from": task.assignee, "to": connection.name}})
    change_task(c, task, assignee_id=connection.id, assigned_by=AssignedBy.PERSON)
    c.wake(connection.id)
    return connection.id
