"""What importing an export adds to a workspace. In one that never had a task, the result is an equal board."""

from dataclasses import dataclass

from app.core.cron import checked_line
from app.core.ids import task_id
from app.core.names import name_key, same_name
from app.core.replies import iso
from app.db.tables.base import BoardColumn
from app.db.transactions import Reading
from app.tasks.rules.placing import DEFAULT_COLUMNS, KIND_OF
from app.transfer import origins
from app.transfer.report import Report
from app.transfer.workspace.assignments import LateAssignments
from app.transfer.workspace.document import Document, Row
from app.transfer.workspace.renaming import Renaming
from app.transfer.workspace.sections import SOURCE

_NAMED = {"projects": "name", "sprints": "name", "memories": "content"}
_UNASSIGNED = {"assignee_id": None, "assigned_by": None}
_OF_TASKS = (
    "dependencies",
    "comments",
    "runs",
    "patches",
    "patchFiles",
    "logs",
    "logParts",
    "inboxItems",
    "timeLogs",
    "origins",
)


@dataclass(frozen=True, slots=True)
class _Present:
    id: str
    name: str


class Arrival:
    def __init__(self, r: Reading, document: Document, people: dict[str, str]) -> None:
        self.document, self.people, self._by_agent = document, people, r.actor.is_agent
        self.is_first = r.workspace.last_task == 0
        self.columns = [BoardColumn(id=each.id, name=each.name, kind=each.kind) for each in document.settings.columns]
        if not self.is_first or (r.actor.is_agent and r.workspace.columns != DEFAULT_COLUMNS):  # A person's choice.
            self.columns = r.workspace.columns
        self.warnings: list[str] = []
        self.names = Renaming(
            r.workspace.id, (row["id"] for rows in document.rows.values() for row in rows if "id" in row)
        )
        for person in document.people:
            if person.kind == "member" and (member := people.get(name_key(person.email or person.name))):
                self.names.actors[person.id] = member
        self.rows: dict[str, list[Row]] = {}
        self.tasks = self._number(r)
        self.late_assignments = LateAssignments(r, document, self.names)
        for section, column in _NAMED.items():
            self.rows[section] = self._absent(r, section, column)
        self.rows["tasks"] = [self._task(task) for task in self.tasks]
        arriving = {task["number"] for task in self.tasks}
        for section in _OF_TASKS:
            self.rows[section] = [self.names.row(row) for row in document.rows[section] if row["task"] in arriving]
        self.rows["files"] = [self.names.row(row) for row in document.rows["files"] if row["task"] in arriving]
        self.rows["dependencies"] = [link for link in self.rows["dependencies"] if link["depends_on"]]
        whole = self.is_first and bool(arriving or any(self.rows[section] for section in _NAMED))
        events = [event for event in document.rows["events"] if whole or event["task"] in arriving]
        self.events = sorted(events, key=lambda event: event["seq"])

    def placed(self) -> list[Row]:
        return self.rows["tasks"]

    def report(self) -> Report:
        rows = self.rows
        counted = {"projects": "projects", "sprints": "sprints", "dependencies": "blockers", "comments": "comments"}
        counted |= {"runs": "runs", "files": "files", "memories": "memories", "timeLogs": "time logs"}
        return Report(
            SOURCE,
            created=len(self.tasks),
            updated=len(self.late_assignments.tasks),
            skipped=len(self.document.rows["tasks"]) - len(self.tasks) - len(self.late_assignments.tasks),
            warnings=self.warnings,
            added={name: len(rows[section]) for section, name in counted.items()} | {"events": len(self.events)},
            left_out={"People and connections (invite and connect them again)": len(self.document.people)},
        )

    def _number(self, r: Reading) -> list[Row]:
        """The tasks that are not here yet. Those that are, the originals or an earlier import's, stay as they are."""
        here = {origin.ref: origin.task for origin in origins.load(r, SOURCE)}
        for task in r.records("SELECT number, created_at FROM tasks WHERE workspace_id = %(ws)s"):
            here.setdefault(ref(task), task["number"])
        numbers, arriving = self.names.numbers, []
        if self.is_first:  # History also names tasks that were purged.
            numbers |= {event["task"]: event["task"] for event in self.document.rows["events"] if event["task"]}
        for task in self.document.rows["tasks"]:
            if ref(task) not in here:
                arriving.append(task)
            fresh = task["number"] if self.is_first else r.workspace.last_task + len(arriving)
            numbers[task["number"]] = here.get(ref(task), fresh)
        if arriving and not self.is_first:
            self.warnings.append(
                "This board has tasks already, so the imported ones get new ids. Search finds the old."
            )
        return arriving

    def _absent(self, r: Reading, section: str, column: str) -> list[Row]:
        """A project, sprint or memory is here already if its id or its name is."""
        present = r.all(_Present, f"SELECT id, {column} AS name FROM {section} WHERE workspace_id = %(ws)s")
        here = {name_key(row.name): row.id for row in present} | {row.id: row.id for row in present}
        absent = []
        for row in self.document.rows[section]:
            names = (row["id"], self.names.ids[row["id"]], name_key(row[column]))
            if found := next((here[name] for name in names if name in here), None):
                self.names.ids[row["id"]] = found
            else:
                absent.append(row)
        return [self.names.row(row) for row in absent]

    def _task(self, task: Row) -> Row:
        if self._by_agent and task["state"] == "doing" and not task["run_id"]:
            self.warnings.append(f"{task_id(task['number'])}: only a person can put it in Doing, so it is in Todo.")
            task = task | {"state": "todo"} | (_UNASSIGNED if task["assigned_by"] == "drag" else {})
        if self._by_agent and task["repeat"]:
            self.warnings.append(f"{task_id(task['number'])}: only a person can make it repeat, so it is in Backlog.")
            task = task | {"repeat": None} | ({"state": "backlog"} if task["state"] == "todo" else {})
        row = self.names.row(task) | {"column_id": self._column(task)}
        row["repeat"] = task["repeat"] and checked_line(task["repeat"])
        if task["assignee_id"] and not row["assignee_id"]:
            row["assigned_by"] = None
            if task["assigned_by"] != "claim" and not task["finished_at"]:
                self.warnings.append(
                    f"{task_id(task['number'])}: its assignee is not a member here, so it has none yet."
                )
        if row["number"] != task["number"]:
            row["source_key"] = task["source_key"] or task_id(task["number"])
        return row

    def _column(self, task: Row) -> str:
        kind = KIND_OF[task["state"]]
        name = next((column.name for column in self.document.settings.columns if column.id == task["column_id"]), "")
        alike = [column for column in self.columns if column["kind"] == kind]
        return next((column for column in alike if same_name(column["name"], name)), alike[0])["id"]


def ref(task: Row) -> str:
    return f"{task['number']} {iso(task['created_at'])}"
