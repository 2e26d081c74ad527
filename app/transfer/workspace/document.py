"""An export, checked before anything is written: a file may have been edited on the way."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from graphlib import CycleError, TopologicalSorter
from types import GenericAlias
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AwareDatetime,
    Base64Bytes,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    create_model,
)
from pydantic.alias_generators import to_camel
from sqlalchemy import ARRAY, Column, Enum
from sqlalchemy.dialects.postgresql import JSONB

from app.checks.kinds import Check
from app.claims.receipt import Receipt
from app.core.arguments import Labels, Name, text
from app.core.cron import CronLine
from app.core.ids import task_id
from app.core.refusals import Refusal
from app.db.enums import ColumnKind
from app.db.tables.base import Json
from app.logs.entries import LogEntry
from app.tasks.fields import Title
from app.tasks.rules.placing import KIND_OF, KINDS
from app.transfer.limits import MAX_TASKS, too_many_tasks, unreadable
from app.transfer.workspace.sections import SECTIONS, VERSION, Section
from app.workspace.columns import MAX_COLUMNS, ColumnName

Row = Json
T = TypeVar("T")
Count = Annotated[int, Field(ge=0, le=10**9)]
Instant = Annotated[AwareDatetime, Field(ge=datetime(1900, 1, 1, tzinfo=UTC), le=datetime(9001, 1, 1, tzinfo=UTC))]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)


class _Column(_Part):
    id: Name
    name: ColumnName
    kind: ColumnKind


class _Budget(_Part):
    project_id: Name | None = None
    cost_usd: float | None = Field(None, gt=0, le=10**6)
    tokens: int | None = Field(None, ge=1, le=10**12)


class _Pause(_Part):
    project_id: Name | None = None
    reason: Annotated[str, text(500)] | None = None
    by: Name


class Settings(_Part):
    name: Annotated[str, text(100)] | None = None
    columns: list[_Column] = Field(max_length=MAX_COLUMNS)
    time_zone: Name = "UTC"
    cap_items: Annotated[Count, Field(ge=1)] | None = None
    cap_minutes: Annotated[Count, Field(ge=1)] = 45
    last_task: Count = 0
    budgets: list[_Budget] = Field([], max_length=1000)
    pauses: list[_Pause] = Field([], max_length=1000)


class Person(_Part):
    id: str
    kind: str
    name: str
    email: str | None = None


class _Head(_Part):
    workspace: Settings
    people: list[Person] = []


class _Result(_Part):
    type: str
    passed: bool | None = None


class _Said(_Part):
    by: str
    by_kind: Literal["person", "agent", "imported"]


class _Rewording(_Part):
    by: list[str]


class _Body(_Part):
    title: str
    question: str = ""
    options: list[str] = []
    permission: dict[str, str] = {}
    message: str = ""
    step: str = ""
    receipt: Receipt | None = None
    checks: list[_Result] = []
    reasons: list[str] = []
    checklist: list[str] = []
    open_questions: list[Row] = []
    unread_answers: list[Row] = []
    unread_comments: list[_Said] = []
    stops: list[_Said] = []
    rework_note: str = ""
    brief: dict[str, str] = {}
    brief_changes: dict[str, _Rewording] = {}


# Values that are stored as they are, once they are known to have the shape that pages and agents rely on.
_SHAPES: dict[str, Any] = {
    "title": Title,
    "labels": Labels,
    "entries": list[LogEntry],
    "repeat": CronLine,
    "verification": list[Check],
    "receipt": Receipt,
    "late_receipt": Receipt,
    "checks": list[_Result],
}
_NEEDED = {"question": "question", "review": "receipt", "stuck": "message"}


@dataclass
class Document:
    settings: Settings
    people: list[Person]
    rows: dict[str, list[Row]]
    """By section. Every row has every column."""


def checked(raw: Row, *, any_size: bool = False) -> Document:
    if raw.get("version") != VERSION:
        raise unreadable("The file was exported by another release of Dibs.", "Upgrade this server, then import it.")
    if not any_size and isinstance(raw.get("tasks"), list) and len(raw["tasks"]) > MAX_TASKS:
        raise too_many_tasks()
    head = _valid("", _Head.model_validate, raw)
    document = Document(head.workspace, head.people, {each.name: _rows(each, raw) for each in SECTIONS})
    columns = head.workspace.columns
    if {column.kind for column in columns} != set(KINDS) or len({column.id for column in columns}) < len(columns):
        raise damaged("workspace.columns needs distinct ids, and a column of each kind")
    _check_tasks(document)
    return document


def checked_chunk(raw: object) -> Row:
    """One row of `fileChunks`, for an export that is too large to hold with them."""
    section = next(each for each in SECTIONS if each.name == "fileChunks")
    return _rows(section, {section.name: [raw]})[0]


def damaged(cause: str) -> Refusal:
    return unreadable(f"The export is damaged: {cause}.", "Export the workspace again, and import it unedited.")


def _valid(where: str, validate: Callable[[object], T], value: object) -> T:
    try:
        return validate(value)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        path = ".".join(str(part)[:60] for part in (where, *first["loc"]) if part != "")
        raise damaged(f"{path}: {first['msg']}") from None


def _rows(section: Section, raw: Row) -> list[Row]:
    rows = [vars(row) for row in _valid(section.name, _model(section).validate_python, raw.get(section.name, []))]
    for name in [column.name for column in section.columns if column.name in _SHAPES]:
        shape = TypeAdapter(_SHAPES[name] | None).validate_python
        for at, row in enumerate(rows):
            _valid(f"{section.name}.{at}.{to_camel(name)}", shape, row[name])
    return rows


@cache
def _model(section: Section) -> TypeAdapter[Any]:
    fields: dict[str, Any] = {
        column.name: (_type(column) | None, None) if column.nullable else (_type(column), _default(column))
        for column in section.columns
    }
    rows: Any = GenericAlias(list, create_model(section.name, __base__=_Part, **fields))
    return TypeAdapter(rows)


def _default(column: Column[object]) -> object:
    """A flag that an older export lacks is off. Any other column is required."""
    return False if column.type.python_type is bool and column.server_default is not None else ...


def _type(column: Column[object]) -> Any:
    if isinstance(column.type, JSONB):
        return list[Row] if column.name in ("verification", "checks", "entries") else Row
    if isinstance(column.type, ARRAY):
        return list[Count] if column.type.item_type.python_type is int else list[str]
    if isinstance(column.type, Enum):
        return Literal[tuple(column.type.enums)]
    if column.name in ("size", "starts_at", "ends_at") and column.table.name in ("run_logs", "log_parts"):
        return Annotated[int, Field(ge=0, le=2**62)]  # These count all that a run printed, kept or not.
    plain: dict[type, Any] = {datetime: Instant, int: Count, date: date, bytes: Base64Bytes}
    return plain.get(column.type.python_type, column.type.python_type)


def _check_tasks(document: Document) -> None:
    rows = document.rows
    tasks = {task["number"]: task for task in rows["tasks"]}
    if len(tasks) < len(rows["tasks"]) or 0 in tasks:
        raise damaged("tasks need distinct numbers from 1 up")
    runs = {(run["task"], run["fencing"]): run for run in rows["runs"]}
    patched = {(patch["task"], patch["fencing"]) for patch in rows["patches"]}
    live = {run["task"]: run["id"] for run in rows["runs"] if run["ended_at"] is None}
    waiting = {item["task"] for item in rows["inboxItems"] if item["settled_at"] is None}
    for at, item in enumerate(rows["inboxItems"]):
        _valid(f"inboxItems.{at}.body", _Body.model_validate, item["body"])
        if not item["body"].get(_NEEDED.get(item["kind"], "")):
            raise damaged(f"inboxItems.{at} lacks what its kind needs")
    for number, task in tasks.items():
        state, run = task["state"], runs.get((number, task["fencing"]))
        agree = (
            state in KIND_OF
            and (KIND_OF[state] == "done") == bool(task["finished_at"])
            and (state in ("waiting", "review")) == (number in waiting)
            and task["run_id"] == live.get(number)
            and bool(task["approved_step"]) == bool(task["approved_until"])
            and (state != "landing" or (number, task["fencing"]) in patched)
            and (run or not (task["fencing"] or task["approved_step"] or number in waiting or state == "verifying"))
        )
        if not agree:
            raise damaged(f"the state of {task_id(number)} does not agree with its runs and Inbox items")
    waits: dict[int, list[int]] = defaultdict(list)
    for link in rows["dependencies"]:
        waits[link["task"]].append(link["depends_on"])
    for number, task in tasks.items():
        waits[task["parent"]].append(number)
    try:
        TopologicalSorter(waits).prepare()
    except CycleError as error:
        raise damaged(f"{task_id(error.args[1][0])} waits for itself") from None
