"""The board's columns. Each is of one kind, and the board always has every kind."""

from typing import Annotated, Literal

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import Args, Reference, WriteArgs, text
from app.core.catalogue import operation
from app.core.ids import new_id
from app.core.names import name_key
from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.enums import ColumnKind
from app.db.events import EventType
from app.db.tables.base import BoardColumn
from app.db.tables.workspaces import Workspace
from app.db.transactions import Change, Reading
from app.tasks.rules.placing import KINDS
from app.tasks.rules.references import find_column
from app.tasks.rules.writing import change_tasks

MAX_COLUMNS = 20

ColumnName = Annotated[str, text(60)]


class CreateColumn(WriteArgs):
    name: ColumnName
    kind: Literal["backlog", "todo", "doing", "done"]


class OneColumn(WriteArgs):
    column_id: Reference


class UpdateColumn(OneColumn):
    name: ColumnName | None = None
    position: int | None = Field(None, ge=0, le=MAX_COLUMNS)
    """From 0, on the left."""


@operation(Scope.READ, "GET /columns")
def list_columns(r: Reading, args: Args) -> Reply:
    """The columns in order. Each is of a kind: backlog, todo, doing or done."""
    return {"columns": r.workspace.columns}


@operation(Scope.PERSON, "POST /columns", tool=False)
def create_column(c: Change, args: CreateColumn) -> Reply:
    """Add a column after the last of its kind."""
    columns = list(c.workspace.columns)
    if len(columns) >= MAX_COLUMNS:
        raise invalid("name", f"A board has at most {MAX_COLUMNS} columns.", "Remove one first.")
    column = BoardColumn(id=new_id("col"), name=args.name, kind=ColumnKind(args.kind))
    _check_name(c, column)
    columns.insert(max(at for at, each in enumerate(columns) if each["kind"] == column["kind"]) + 1, column)
    return _save(c, columns, added=args.name) | {"column": column}


@operation(Scope.PERSON, "PATCH /columns/{columnId}", tool=False)
def update_column(c: Change, args: UpdateColumn) -> Reply:
    """Rename a column, or move it. Dibs puts a task in the leftmost column of the kind that it needs."""
    old = find_column(c, args.column_id)
    column = old | {"name": args.name or old["name"]}
    _check_name(c, column)
    columns = [each for each in c.workspace.columns if each is not old]
    columns.insert(c.workspace.columns.index(old) if args.position is None else args.position, column)
    return _save(c, columns, changed=old["name"]) | {"column": column}


@operation(Scope.PERSON, "DELETE /columns/{columnId}", tool=False, destructive=True)
def delete_column(c: Change, args: OneColumn) -> Reply:
    """Remove a column. Its cards go to another of the same kind, so no task's state changes."""
    column = find_column(c, args.column_id)
    columns = [each for each in c.workspace.columns if each is not column]
    heir = next((each for each in columns if each["kind"] == column["kind"]), None)
    if heir is None:
        message = f"{column['name']} is the only {column['kind'].title()} column."
        raise invalid("columnId", message, "Rename it, or add another of its kind first.")
    moved = c.values(
        int, "SELECT number FROM tasks WHERE workspace_id = %(ws)s AND column_id = %(id)s", id=column["id"]
    )
    change_tasks(c, moved, column_id=heir["id"])
    for number in moved:
        c.event(EventType.MOVED, number, **{"from": column["name"]}, to=heir["name"])
    return _save(c, columns, removed=column["name"]) | {"moved": len(moved), "movedTo": heir["name"]}


def _check_name(r: Reading, column: BoardColumn) -> None:
    name = name_key(column["name"])
    if any(name_key(each["name"]) == name and each["id"] != column["id"] for each in r.workspace.columns):
        raise invalid("name", f"There is already a column named {column['name']}.", "Choose another name.")
    # Agents say "Todo" to mean the kind, whatever its columns are called.
    if (kind := name.replace(" ", "")) in KINDS and kind != column["kind"]:
        raise invalid("name", f"Only a column of that kind can be named {column['name']}.", "Choose another name.")


def _save(c: Change, columns: list[BoardColumn], **what: str) -> Reply:
    if columns != c.workspace.columns:
        c.update(Workspace, c.workspace, columns=columns)
        c.event(EventType.COLUMNS_UPDATED, **what, columns=[column["name"] for column in columns])
    return {"columns": columns}
