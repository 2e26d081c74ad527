"""A table whose columns people named themselves: a Notion database, or any CSV with a title column."""

import re
from collections.abc import Container

from app.core.spreadsheet import unguard
from app.transfer.backlog import Backlog, Comment, Item, Stage, quoted
from app.transfer.limits import unreadable
from app.transfer.options import Options
from app.transfer.readers.amounts import points, set_estimate
from app.transfer.readers.dates import Dates
from app.transfer.readers.table import Row, Table, split
from app.transfer.readers.words import is_set, set_priority, stage_of, yes_or_no

SOURCE = "CSV"
NOTION = "Notion"
_TASK_FIELDS = (
    "status",
    "done",
    "due",
    "priority",
    "labels",
    "assignee",
    "description",
    "parent",
    "blocked_by",
)
_ID_WITH_POINT = re.compile(r"(\d+)[.,]00?")
_SAMPLED_ROWS = 200
_ESTIMATES = {"minutes": "m", "hours": "h", "estimate": None}
_SINGLE = (
    "title",
    "id",
    "status",
    "done",
    "archived",
    "priority",
    "due",
    "created",
    "closed",
    "points",
    *_ESTIMATES,
)
# Notion writes a relation as "Title (path or address that ends in the page's id)".
_RELATION = re.compile(
    r" ?\((?:[^\s]{0,2000}?)([0-9a-f]{32}|(?<=%20)[0-9a-f]{5})(?:\.md|\.csv|\.html|\?pvs=\d+)?\)(?:, |$)"
)


def read(table: Table, backlog: Backlog, options: Options) -> None:
    if not find_title(table):
        columns = ", ".join(quoted(heading) for heading in table.header[:12] if heading)
        wanted = f"column {quoted(options.title_column)}" if options.title_column else "title column"
        raise unreadable(
            f"The file is not an export that Dibs knows, and has no {wanted}. Its header has: {columns or 'nothing'}.",
            "Name a column Title, or say which one holds the titles with --title-column.",
            "titleColumn",
        )
    related = any(relations(text) for _, text in table.values("project", "parent", "blocked_by", "sprint"))
    backlog.source = NOTION if related else SOURCE
    add_rows(table, backlog, options, page_ids=())


def find_title(table: Table) -> list[int]:
    """Notion's templates have a Summary, or a relation called Tasks, beside the column that names the row."""
    if table.title_was_named:
        return table.take("title")
    summaries = table.spellings("summary")
    titles = [columns for columns in table.spellings("title") if columns not in summaries]
    named = len(table.header) == 1 or any(table.find(field) for field in _TASK_FIELDS)
    candidates = titles + sorted(summaries[:1] + (table.spellings("name")[:1] if named else []))
    return table.take("title", max(candidates, key=lambda columns: _holds_titles(table, columns), default=[]))


def _holds_titles(table: Table, columns: list[int]) -> bool:
    texts = [text for row in table.rows[:_SAMPLED_ROWS] for text in row.at(columns[:1])]
    worded = sum(any(map(str.isalpha, text)) and not relations(text) for text in texts)
    return 2 * worded >= len(table.rows[:_SAMPLED_ROWS])


def add_rows(table: Table, backlog: Backlog, options: Options, page_ids: Container[str]) -> list[tuple[Item, Row]]:
    # "Completed" can be a checkbox or a date; its values tell which.
    if any(yes_or_no(text) is None for _, text in table.values("done")) and table.find("done") == table.find("closed"):
        table.take("done", [])
    if table.find("done") == table.find("closed"):
        table.take("closed", [])
    for field in _SINGLE:
        table.first_column_only(field)
    fields = ("due", "created", "closed")
    # Each of Notion's columns has a date format of its own; a spreadsheet has one for all.
    shared = Dates(backlog, options, table.values(*fields, "start")) if backlog.source != NOTION else None
    dates = {field: shared or Dates(backlog, options, table.values(field)) for field in fields}
    names = {text for _, text in table.values("title")}
    pairs = [(_item(row, backlog, dates, names, page_ids), row) for row in table.task_rows(backlog)]
    unread = set(table.unread())
    for item, row in pairs:
        for column, text in enumerate(row.cells):
            if column in unread and text.strip():
                name = table.heading(column)
                name = f"{name} ({column + 1})" if item.details.get(name) else name
                item.details[name] = ", ".join(title for title, _ in relations(text)) or text
        backlog.add(item)
    return pairs


def plain_id(text: str) -> str:
    """Spreadsheets and pandas write the id 7 as 7.0 or 7,00."""
    return found[1] if (found := _ID_WITH_POINT.fullmatch(text)) else text


def relations(text: str) -> list[tuple[str, str]]:
    """Each related page's title and id."""
    parts = _RELATION.split(text) if text.endswith(")") and text.count("(") < 2000 else []
    return list(zip(parts[::2], parts[1::2], strict=False))


def _item(row: Row, backlog: Backlog, dates: dict[str, Dates], titles: set[str], page_ids: Container[str]) -> Item:
    def links(field: str) -> list[str]:
        found = []
        for text in row.all(field):
            related = [page if page in page_ids else title for title, page in relations(text)]
            is_one = text in titles or field == "parent" or plain_id(text) != text
            found += related or ([text] if is_one else split(text))
        return [unguard(name if name in titles else plain_id(name)) for name in found]

    def names(field: str) -> list[str]:
        cells = [unguard(text) for text in row.all(field)]
        return [name for text in cells for name in [title for title, _ in relations(text)] or [text]]

    projects, sprints = names("project") or [""], names("sprint") or [""]
    item = Item(
        row.where,
        title=unguard(row.get("title")),
        ref=plain_id(row.get("id")),
        key=plain_id(row.get("id")),
        aliases=[unguard(row.get("title"))],
        description="\n\n".join(map(unguard, row.all("description"))),
        status=unguard(row.get("status")),
        archived=is_set(row.get("archived")),
        labels=[label for text in names("labels") for label in split(text)],
        assignees=[name for text in names("assignee") for name in split(text)],
        project=projects[0],
        sprint=sprints[-1],
        parent=next(iter(links("parent")), ""),
        children=links("children"),
        blocked_by=links("blocked_by"),
        blocks=links("blocks"),
        comments=[Comment(unguard(text)) for text in row.all("comment") if not text.isdigit()],
        details={
            "Points": points(row.get("points")),
            "Other projects": ", ".join(projects[1:]),
            "Earlier sprints": ", ".join(sprints[:-1]),
        },
    )
    set_priority(backlog, item, row.get("priority"))
    for field, unit in _ESTIMATES.items():
        set_estimate(backlog, item, row.get(field), unit)
    item.due = dates["due"].due(item, row.get("due"))
    item.created_at = dates["created"].instant(item, "Created", row.get("created"))
    item.closed_at = dates["closed"].instant(item, "Completed", row.get("closed"))
    item.section = item.parent
    item.stage = _stage(item, row, backlog)
    if not item.archived and yes_or_no(row.get("archived")) is None:
        item.details["Archived"] = row.get("archived")
    return item


def _stage(item: Item, row: Row, backlog: Backlog) -> Stage:
    ticked = yes_or_no(row.get("done"))
    if row.get("done").endswith("%"):
        ticked, item.details["Progress"] = stage_of(row.get("done")) is Stage.DONE, row.get("done")
    elif row.get("done") and ticked is None:
        backlog.keep_as_detail(item, "Done", row.get("done"), "yes or no")
    by_status = Stage.DONE if yes_or_no(item.status) and not item.status.isdigit() else stage_of(item.status)
    # Beside a status, a column called only "Checkbox" could mean anything.
    if ticked and item.status and row.table.find("done") == row.table.find("Checkbox"):
        item.details["Checkbox"] = row.get("done")
        return by_status
    # Asana's export has no status but a section, and marks finished tasks by their date alone.
    dated = item.closed_at is not None and not (row.table.find("Status") or row.table.find("State"))
    return Stage.DONE if by_status is Stage.OPEN and (ticked or dated) else by_status
