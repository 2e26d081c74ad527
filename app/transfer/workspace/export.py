"""Writing a workspace out, as of one moment."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from tempfile import TemporaryFile
from typing import Literal

import orjson
from flask import Response, send_file
from psycopg.rows import dict_row
from pydantic.alias_generators import to_camel

from app.change import reading
from app.core.actors import Caller
from app.core.arguments import Args
from app.core.ids import task_id
from app.core.replies import iso, lean
from app.core.spreadsheet import to_csv
from app.db.tables.base import Json
from app.db.tables.files import FileChunk
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.tasks.rules.loading import BRIEF, TASK_COLUMNS, due
from app.transfer.workspace.sections import FORMAT, SECTIONS, VERSION

_MEDIA_TYPES = {"json": "application/json", "csv": "text/csv"}

_PEOPLE = """SELECT a.id, a.kind, a.name, a.role, CASE WHEN a.kind = 'member' THEN p.email END AS email
             FROM actors a JOIN people p ON p.id = a.person_id
             WHERE a.workspace_id = %(ws)s ORDER BY a.created_at, a.id"""
_LISTED = f"""
    SELECT {TASK_COLUMNS}, p.name AS project, s.name AS sprint FROM tasks t
    LEFT JOIN projects p ON p.id = t.project_id LEFT JOIN sprints s ON s.id = t.sprint_id
    WHERE t.workspace_id = %(ws)s AND t.trashed_at IS NULL ORDER BY t.number"""
_HEADER = (
    *("ID", "Title", "Status", "Column", "Priority", "Labels", "Assignee", "Due date", "Estimate (minutes)"),
    *("Project", "Sprint", "Parent", "Depends on", "Description"),
    *(name.replace("_", " ").capitalize() for name in BRIEF),
    *("Resources", "Source key", "Source status", "Created", "Completed at", "Archived"),
)


@dataclass(frozen=True, slots=True)
class _Listed:
    task: Task
    project: str | None
    sprint: str | None


class Export(Args):
    format: Literal["json", "csv"] = "json"


def download(caller: Caller, args: Export) -> Response:
    """Written to a file first, so that a slow download holds no database connection."""
    with ExitStack() as on_failure:
        out = on_failure.enter_context(TemporaryFile())
        with reading(caller) as r:
            out.writelines(_as_json(r) if args.format == "json" else [_as_csv(r)])
        size = out.tell()
        out.seek(0)
        name = f"dibs-{r.now:%Y-%m-%d}.{args.format}"
        response = send_file(out, _MEDIA_TYPES[args.format], as_attachment=True, download_name=name)
        response.content_length = size
        on_failure.pop_all()
    return response


def _as_json(r: Reading) -> Iterator[bytes]:
    """One row a line, so that two exports can be compared."""
    w = r.workspace
    settings = lean(timeZone=w.time_zone, capItems=w.cap_items, capMinutes=w.cap_minutes, lastTask=w.last_task)
    settings |= lean(budgets=w.budgets, pauses=[pause for pause in w.pauses if not pause["runnerId"]])
    head = {
        "format": FORMAT,
        "version": VERSION,
        "workspace": {"name": w.name, "columns": w.columns, **settings},
        "people": [lean(**row) for row in r.records(_PEOPLE)],
    }
    yield orjson.dumps(head).removesuffix(b"}")
    for section in SECTIONS:
        yield f',\n"{section.name}":['.encode()
        columns = ", ".join(f'"{column.name}" AS "{to_camel(column.name)}"' for column in section.columns)
        mine = f"FROM {section.table.__tablename__} WHERE workspace_id = %(ws)s AND {section.where}"
        for at, row in enumerate(_rows(r, f"SELECT {columns} {mine} ORDER BY {section.order}", section.rows_at_once)):
            filled = {name: value for name, value in row.items() if value is not None}
            yield (b",\n" if at else b"\n") + orjson.dumps(filled, default=_as_base64, option=orjson.OPT_UTC_Z)
        yield b"\n]" if section.table is FileChunk else b"]"  # Each of its rows is a whole line.
    yield b"}\n"


def _as_base64(data: bytes) -> str:
    return b64encode(data).decode()


def _rows(r: Reading, statement: str, at_once: int) -> Iterator[Json]:
    with r.connection.cursor("export", row_factory=dict_row) as cursor:
        cursor.itersize = at_once
        yield from cursor.execute(statement, r.known)


def _as_csv(r: Reading) -> bytes:
    columns = {column["id"]: column["name"] for column in r.workspace.columns}
    rows = (
        [
            *(task_id(task.number), task.title, task.state, columns[task.column_id], task.priority),
            *(", ".join(task.labels), task.assignee, _when(due(task)), task.estimate_minutes, listed.project),
            *(listed.sprint, task.parent and task_id(task.parent), ", ".join(map(task_id, sorted(task.depends_on)))),
            *(task.description, *(getattr(task, name) for name in BRIEF), ", ".join(task.resources)),
            *(task.source_key, task.source_status),
            *map(_when, (task.created_at, task.finished_at, task.archived_at)),
        ]
        for listed in r.all(_Listed, _LISTED)
        for task in [listed.task]
    )
    return to_csv(_HEADER, rows).encode()


def _when(moment: date | None) -> str | None:
    return iso(moment) if moment else None
