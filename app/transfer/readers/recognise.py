"""Which tool wrote a file, told from its content."""

from pydantic import JsonValue

from app.transfer.backlog import Backlog, quoted
from app.transfer.limits import unreadable
from app.transfer.options import Options
from app.transfer.readers import (
    any_table,
    beads,
    github,
    linear,
    notion_zip,
    task_master,
    trello_csv,
    trello_json,
)
from app.transfer.readers.archive import Archive, is_zip
from app.transfer.readers.described import trackers
from app.transfer.readers.header import is_markdown
from app.transfer.readers.jira import csv_export, rest_search
from app.transfer.readers.markdown import backlog_md, cursor, plan
from app.transfer.readers.records import Record, parse
from app.transfer.readers.table import Table
from app.transfer.readers.text import decode
from app.transfer.readers.tidy import tidy
from app.transfer.readers.workbook import sheets
from app.transfer.workspace.sections import FORMAT

WorkspaceExport = dict[str, JsonValue]

_TABLES = (trackers, trello_csv, csv_export, linear)
_DOCUMENTS = (trello_json, rest_search, beads, github, task_master)
_KNOWN = (
    "Dibs reads Markdown plans, any CSV or workbook with a title column, and exports of Linear, Jira, Notion, Trello, "
    "GitHub, Todoist, ClickUp, Azure DevOps, beads, Task Master, Backlog.md and Dibs."
)
_OTHER_KINDS = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "compressed with gzip",
    b"SQLite format": "a SQLite database",
    b"{\\rtf": "an RTF document",
}
_OTHER_ZIPS = {"word/document.xml": "a Word document", "Index/Document.iwa": "a Numbers or Pages document"}


def read(data: bytes, options: Options) -> Backlog | WorkspaceExport:
    backlog = Backlog(len(data))
    if export := (_read_zip if is_zip(data) else _read_file)(data, backlog, options):
        if options.project or options.column:
            message = "An export of Dibs keeps its own projects and columns."
            raise unreadable(message, "Leave that option out.", "project" if options.project else "column")
        return export
    if not backlog.items:
        raise unreadable(
            f"The file holds no tasks. {' '.join(backlog.warnings[:3])}".strip(), "Check what was exported."
        )
    for item in backlog.items:
        item.project = options.project or item.project
    return tidy(backlog)


def _read_zip(data: bytes, backlog: Backlog, options: Options) -> WorkspaceExport | None:
    archive = Archive(data)
    backlog.file_size = archive.unpacked_size()
    if kind := next((kind for name, kind in _OTHER_ZIPS.items() if name in archive.files), None):
        raise unreadable(f"The file is {kind}.", _KNOWN)
    if sheets.recognises(archive):
        _read_workbook(data, backlog, options)
    elif notion_zip.recognises(archive):
        notion_zip.read(archive, backlog, options)
    elif backlog_md.recognises_folder(archive, options):
        backlog_md.read_folder(archive, backlog, options)
    elif trackers.recognises_backup(archive, options):
        trackers.read_backup(archive, backlog, options)
    else:
        return _read_file(archive.read(_only_export(archive)), backlog, options)
    return None


def _only_export(archive: Archive) -> str:
    """The folder of a spec holds its tasks.md beside other Markdown files."""
    for endings in (("/tasks.md",), (".csv", ".tsv", ".json", ".jsonl", ".xlsx"), (".md", ".markdown")):
        names = [name for name in archive.files if f"/{name}".lower().endswith(endings)]
        if len(names) == 1:
            return names[0]
        if names:
            message = (
                f"The zip or folder holds {len(names):,} files that may list tasks, "
                f"such as {quoted(names[0])} and {quoted(names[1])}."
            )
            raise unreadable(message, "Import one file at a time.")
    raise unreadable("The zip or folder holds no Markdown, CSV or JSON file.", _KNOWN)


def _read_file(data: bytes, backlog: Backlog, options: Options) -> WorkspaceExport | None:
    if kind := next((kind for start, kind in _OTHER_KINDS.items() if data.startswith(start)), None):
        raise unreadable(f"The file is {kind}.", _KNOWN)
    if is_zip(data) or data.startswith(sheets.OLD_EXCEL):
        _read_workbook(data, backlog, options)
        return None
    text = decode(data, options.encoding)
    start = text.lstrip()[:200]
    if not start:
        raise unreadable("The file is empty.", "Export it again.")
    if start.startswith("<") and (
        start.lower().startswith(("<!doctype", "<html", "<?xml")) or not is_markdown(text, None)
    ):
        raise unreadable("The file is HTML or XML, such as a saved web page.", _KNOWN)
    if start.startswith(("{", "//")) or (start[0] == "[" and _is_json_list(start[1:].lstrip())):
        return _read_json(parse(text), backlog, options)
    if backlog_md.recognises(text):
        backlog_md.read(text, backlog, options)
    elif cursor.recognises(text):
        cursor.read(text, backlog, options)
    elif is_markdown(text, options.title_column):
        plan.read(text, backlog, options)
    else:
        _read_table(Table(text, options.title_column), backlog, options)
    return None


def _is_json_list(after_bracket: str) -> bool:
    """A checklist can begin with "[ ] Paint"."""
    return after_bracket[:1] in '{["' or after_bracket.rstrip() == "]" or after_bracket.startswith("]\n")


def _read_workbook(data: bytes, backlog: Backlog, options: Options) -> None:
    for name, table in sheets.tables(data, backlog, options):
        first_new = len(backlog.items)
        _read_table(table, backlog, options)
        if sum(backlog.databases.values()) > 1:
            for item in backlog.items[first_new:]:
                item.where, item.section = f"{item.where} of {quoted(name)}", f"{name} {item.section}"


def _read_table(table: Table, backlog: Backlog, options: Options) -> None:
    next((reader for reader in _TABLES if reader.recognises(table)), any_table).read(table, backlog, options)


def _read_json(documents: list[JsonValue], backlog: Backlog, options: Options) -> WorkspaceExport | None:
    values = [value for document in documents for value in (document if isinstance(document, list) else [document])]
    if not values:
        return None
    first = Record(values[0])
    if first.text("format") == FORMAT and len(values) == 1:
        return first.raw
    reader = next((reader for reader in _DOCUMENTS if reader.recognises(first)), None)
    if reader is None:
        raise unreadable("The file is JSON, but not an export that Dibs knows.", _KNOWN)
    try:
        reader.read(values, backlog, options)
    except RecursionError as error:
        raise unreadable("A description in the file is nested too deeply.", "Export it again.") from error
    return None
