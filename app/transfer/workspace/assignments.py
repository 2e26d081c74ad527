"""Assignments that an earlier import of an export could not make, because the person had not joined yet."""

from psycopg.types.json import Jsonb

from app.db.enums import AssignedBy
from app.db.events import EventType
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.tasks.rules.loading import TASK
from app.tasks.rules.writing import change_task
from app.transfer.edit_rights import EditRights
from app.transfer.workspace.document import Document
from app.transfer.workspace.renaming import Renaming
from app.transfer.workspace.sections import SOURCE

# An origin notes the assignee that it gave, so a task that someone has since unassigned stays so.
_NEVER_ASSIGNED = f"""{TASK} WHERE t.workspace_id = %(ws)s AND t.assignee_id IS NULL AND t.number IN (
    SELECT task FROM origins WHERE workspace_id = %(ws)s AND source = %(source)s
    AND task = ANY(%(numbers)s::int[]) AND fields ->> 'assignee_id' IS NULL)"""
_NOTE = """UPDATE origins SET fields = %(fields)s
    WHERE workspace_id = %(ws)s AND task = %(task)s AND source = %(source)s"""


class LateAssignments:
    def __init__(self, r: Reading, document: Document, names: Renaming) -> None:
        self._rights = EditRights(r)
        self._assignees = {
            names.numbers[task["number"]]: names.actors[task["assignee_id"]]
            for task in document.rows["tasks"]
            if task["assignee_id"] in names.actors and (task["finished_at"] or task["assigned_by"] != AssignedBy.CLAIM)
        }
        self.tasks = [
            task
            for task in r.all(Task, _NEVER_ASSIGNED, source=SOURCE, numbers=list(self._assignees))
            if not self._rights.why_not(task, {"assignee_id": self._assignees[task.number]}, relinks=False)
        ]

    def write(self, c: Change) -> None:
        self._rights.log(c)
        by = AssignedBy.AGENT if c.actor.is_agent else AssignedBy.PERSON
        for task in self.tasks:
            assignee = self._assignees[task.number]
            change_task(c, task, assignee_id=assignee, assigned_by=by)
            c.event(EventType.UPDATED, task.number, source=SOURCE, changes={"assigneeId": {"to": assignee}})
            c.defer(_NOTE, fields=Jsonb({"assignee_id": assignee}), task=task.number, source=SOURCE)
