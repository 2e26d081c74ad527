"""Reading a tracker's CSV by its description: the table is made plain, and then read like any other."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from app.core.refusals import Refusal
from app.transfer.backlog import Backlog, Comment, Item, quoted
from app.transfer.options import Options
from app.transfer.readers import any_table
from app.transfer.readers.amounts import number
from app.transfer.readers.archive import Archive
from app.transfer.readers.dates import Dates, zone_names
from app.transfer.readers.described.formats import FORMATS, json_in
from app.transfer.readers.records import Record
from app.transfer.readers.table import Row, Table
from app.transfer.readers.words import fold

_LABEL = re.compile(r"(?<!\S)@([^\s@]+)")
_ID_IN_FILE_NAME = re.compile(r" \[\w+\]$")


class Tracker(BaseModel, extra="forbid"):
    """Unless it says otherwise, each value is the heading of a column."""

    name: str
    has_all: list[str]
    has_any: list[str]
    columns: dict[str, list[str]]  # By field of words.toml. In each row, the first that is filled counts.
    formats: dict[str, str]  # A key of FORMATS, by heading.
    priorities: dict[str, str]  # What its numbers mean.
    empty: list[str] = []  # What it writes in a cell that has no value.
    ignored: list[str] = []  # They repeat another column, or say nothing of the task.
    row_kind: str = ""  # Says whether a row is a task, a section, or a note on the task above.
    depth: str = ""
    title_by_depth: bool = False  # A subtask's title is one title column further right than its parent's.
    labels_in_title: bool = False  # As in "Paint the shed @garden".
    time_zone: str = ""
    json_comments: str = ""


_DESCRIPTIONS = tomllib.loads(Path(__file__).with_name("trackers.toml").read_text(encoding="utf-8"))
_TRACKERS = [Tracker(**description) for description in _DESCRIPTIONS["trackers"]]


def recognises(table: Table) -> bool:
    return any(_wrote(tracker, table) for tracker in _TRACKERS)


def read(table: Table, backlog: Backlog, options: Options) -> None:
    tracker = next(tracker for tracker in _TRACKERS if _wrote(tracker, table))
    backlog.source = tracker.name
    table.rows = list(table.task_rows(backlog))
    depths = {row.where: _depth(row, tracker) for row in table.rows}
    _make_cells_plain(table, tracker)
    if not table.find("title"):
        any_table.read(table, backlog, options)  # It refuses the file, and lists its columns.
    if tracker.time_zone and (zones := {row.get(tracker.time_zone) for row in table.rows} & zone_names()):
        options = options.model_copy(update={"time_zone": min(zones)}) if len(zones) == 1 else options
    sections, notes = _take_other_rows(table, tracker, backlog) if tracker.row_kind else ({}, {})
    comment_columns = table.find("comment") if tracker.json_comments else []
    if comment_columns:
        table.take("comment", [])
        table.take("json comments", comment_columns)
    dates = Dates(backlog, options.model_copy(update={"date_order": options.date_order or "month-first"}))
    ancestors: list[tuple[int, Item]] = []
    for item, row in any_table.add_rows(table, backlog, options, page_ids=()):
        item.status = item.status or sections.get(row.where, "")
        item.comments += notes.get(row.where, [])
        for cell in row.at(comment_columns):
            item.comments += _json_comments(cell, item, dates)
        if tracker.labels_in_title and (title := _LABEL.sub("", item.title).strip()):
            item.labels, item.title = item.labels + _LABEL.findall(item.title), title
        item.aliases.append(f"{len(backlog.items)} {row.where}")  # Unique in a zip of several tables too.
        while ancestors and ancestors[-1][0] >= depths[row.where]:
            ancestors.pop()
        if ancestors:
            item.parent, item.section = ancestors[-1][1].aliases[-1], ancestors[-1][1].title
        ancestors.append((depths[row.where], item))


def recognises_backup(archive: Archive, options: Options) -> bool:
    """Todoist's backup is a zip with a CSV for each project."""
    names = _csv_names(archive)
    with suppress(Refusal):
        return bool(names) and all(_wrote(_TRACKERS[0], Table(archive.text(name, options.encoding))) for name in names)
    return False


def read_backup(archive: Archive, backlog: Backlog, options: Options) -> None:
    for name in _csv_names(archive):
        project, first_new = _ID_IN_FILE_NAME.sub("", PurePosixPath(name).stem), len(backlog.items)
        read(Table(archive.text(name, options.encoding)), backlog, options)
        for item in backlog.items[first_new:]:
            item.project, item.where = project, f"{item.where} of {quoted(project)}"


def _csv_names(archive: Archive) -> list[str]:
    return sorted(name for name in archive.files if name.lower().endswith(".csv"))


def _wrote(tracker: Tracker, table: Table) -> bool:
    return all(map(table.find, tracker.has_all)) and any(map(table.find, tracker.has_any))


def _digits(text: str) -> str:
    """A small whole number, however a spreadsheet has formatted it."""
    value = number(text)
    return "" if value is None else f"{value:g}"


def _depth(row: Row, tracker: Tracker) -> int:
    if tracker.title_by_depth:
        return next((at for at, name in enumerate(tracker.columns["title"]) if row.at(row.table.find(name))), 0)
    text = _digits(row.get(tracker.depth)) if tracker.depth else ""
    return int(text) if text.isdecimal() and len(text) < 4 else 1


def _make_cells_plain(table: Table, tracker: Tracker) -> None:
    for heading in filter(None, [*tracker.ignored, tracker.time_zone]):
        table.take(heading)
    formats = [(column, FORMATS[name]) for heading, name in tracker.formats.items() for column in table.find(heading)]
    fields = {field: [at for name in names for at in table.find(name)] for field, names in tracker.columns.items()}
    titles, priorities = fields.get("title") or table.find("title"), table.find("priority")
    for row in table.rows:
        cells = row.cells
        cells += [""] * (len(table.header) - len(cells))
        cells[:] = ["" if text.strip() in tracker.empty and at not in titles else text for at, text in enumerate(cells)]
        for column, rewrite in formats:
            cells[column] = cells[column].strip() and rewrite(cells[column].strip(), row)
        for column in priorities:
            cells[column] = tracker.priorities.get(_digits(cells[column]), cells[column])
        for columns in fields.values():
            if (filled := next((at for at in columns if cells[at].strip()), None)) is not None:
                cells[filled], cells[columns[0]] = "", cells[filled]
    for field, columns in fields.items():
        if columns or not tracker.columns[field]:
            table.take(field, columns[:1])


def _take_other_rows(
    table: Table, tracker: Tracker, backlog: Backlog
) -> tuple[dict[str, str], dict[str, list[Comment]]]:
    """Leaves only the tasks' rows in the table. Returns each one's section and notes."""
    sections: dict[str, str] = {}
    notes: dict[str, list[Comment]] = {}
    section, tasks = "", []
    for row in table.rows:
        kind = fold(row.get(tracker.row_kind))
        if kind == "task":
            tasks.append(row)
            sections[row.where] = section
        elif kind == "section":
            section = row.get("title")
        elif kind == "note" and tasks:
            notes.setdefault(tasks[-1].where, []).append(Comment(row.get("title"), row.get("author")))
        elif kind in ("note", "projectnote"):
            backlog.left_out["Comments on the project"] += 1
        elif kind != "meta":
            backlog.skip(row.where, f"its {tracker.row_kind} is not task, section or note")
    table.rows = tasks
    return sections, notes


def _json_comments(cell: str, item: Item, dates: Dates) -> list[Comment]:
    comments = Record({"comments": json_in(cell)}).records("comments")
    return [
        Comment(each.text("text"), each.text("by"), dates.instant(item, "Comment date", each.text("date")))
        for each in comments
    ] or [Comment(cell)]
