"""Which tool wrote a file, told from its content."""

from typing import Any

from app.transfer.backlog import Backlog
from app.transfer.limits import unreadable
from app.transfer.options import Options
from app.transfer.readers import (
    any_table,
    beads,
    github,
    jira_csv,
    jira_json,
    linear,
    notion_zip,
    task_master,
    trello_csv,
    trello_json,
)
from app.transfer.readers.archive import Archive
from app.transfer.readers.records import Record, parse
from app.transfer.readers.table import Table
from app.transfer.readers.text import decode
from app.transfer.readers.tidy import tidy
from app.transfer.workspace.sections import FORMAT

_TABLES = (trello_csv, jira_csv, linear)
_DOCUMENTS = (trello_json, jira_json, beads, github, task_master)
_KNOWN = (
    "Dibs reads exports of Linear, Jira, Notion, Trello, GitHub, beads, Task Master and Dibs, "
    "and any CSV with a title column."
)
_AS_CSV = "Save or export it as CSV, and import that."
_OTHER_KINDS = {
    b"%PDF": "a PDF",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}


def read(data: bytes, options: Options) -> Backlog | dict[str, Any]:
    """The file's tasks; or, for an export of Dibs itself, its document."""
    found = (
        _read_zip(Archive(data), options)
        if data.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        else _read_file(data, options)
    )
    if isinstance(found, Backlog) and not found.items:
        raise unreadable(f"The file holds no tasks. {' '.join(found.warnings[:3])}".strip(), "Check what was exported.")
    return found


def _read_zip(archive: Archive, options: Options) -> Backlog | dict[str, Any]:
    if "xl/workbook.xml" in archive.files or "content.xml" in archive.files:
        raise unreadable("The file is a spreadsheet workbook.", _AS_CSV)
    if notion_zip.recognises(archive):
        return tidy(notion_zip.read(archive, options))
    exports = [name for name in archive.files if name.lower().endswith((".csv", ".tsv", ".json", ".jsonl"))]
    if len(exports) != 1:
        raise unreadable(
            f"The zip is not a Notion export, and holds {len(exports)} CSV or JSON files.",
            "Unpack it, and import one file at a time.",
        )
    return _read_file(archive.read(exports[0]), options)


def _read_file(data: bytes, options: Options) -> Backlog | dict[str, Any]:
    if kind := next((kind for start, kind in _OTHER_KINDS.items() if data.startswith(start)), None):
        raise unreadable(f"The file is {kind}.", _KNOWN)
    found = _read_text(decode(data, options.encoding), options)
    return tidy(found) if isinstance(found, Backlog) else found


def _read_text(text: str, options: Options) -> Backlog | dict[str, Any]:
    start = text.lstrip()[:200]
    if not start:
        raise unreadable("The file is empty.", "Export it again.")
    if start.startswith("<"):
        raise unreadable("The file is HTML or XML, such as a saved web page.", _KNOWN)
    if start.startswith(("{", "//")) or (start[0] == "[" and start[1:].lstrip()[:1] in '{["]'):
        return _read_json(parse(text), options)
    table = Table(text, options.title_column)
    return next((reader for reader in _TABLES if reader.recognises(table)), any_table).read(table, options)  # type: ignore[no-any-return]


def _read_json(documents: list[Any], options: Options) -> Backlog | dict[str, Any]:
    values = [value for document in documents for value in (document if isinstance(document, list) else [document])]
    if not values:
        raise unreadable("The file holds no tasks.", "Check what was exported.")
    first = Record(values[0])
    if first.text("format") == FORMAT and len(values) == 1:
        return first.raw
    for reader in _DOCUMENTS:
        if reader.recognises(first):
            try:
                backlog: Backlog = reader.read(values, options)
            except RecursionError as error:
                raise unreadable("A description in the file is nested too deeply.", "Export it again.") from error
            return backlog
    raise unreadable("The file is JSON, but not an export that Dibs knows.", _KNOWN)
