"""Notion's "Markdown & CSV" export: rows from each database's CSV, descriptions from the rows' pages."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from app.transfer.backlog import Backlog, Item, quoted
from app.transfer.limits import unreadable
from app.transfer.options import Options
from app.transfer.readers import any_table
from app.transfer.readers.archive import Archive
from app.transfer.readers.table import Row, Table
from app.transfer.readers.words import fold

_ID = re.compile(r" ([0-9a-f]{32}|[0-9a-f]{5})$")
_ABOUT_TASKS = re.compile(
    r"task|to-?\s?do|issue|ticket|bug|backlog|tâche|tarea|tarefa|aufgabe|задач|タスク|任务|작업", re.I
)
_ABOUT_PLANS = re.compile(r"(my )?(projects?|sprints?|goals?|epics?)( name)?", re.I)
_MAX_PAGES_COMPARED = 50


class Page(NamedTuple):
    id: str
    title: str
    properties: set[str]
    body: str


@dataclass
class Database:
    name: str
    path: str
    table: Table

    def task_score(self) -> int:
        """How much it looks like a list of tasks."""
        title = "".join(self.table.header[column] for column in any_table.find_title(self.table)[:1])
        tracked = bool(self.table.find("status") or self.table.find("done"))
        if _ABOUT_PLANS.fullmatch(self.name) or _ABOUT_PLANS.fullmatch(title):
            return 0
        return tracked + 2 * bool(_ABOUT_TASKS.search(f"{self.name} {title}"))


def recognises(archive: Archive) -> bool:
    """One file whose name ends in five digits, such as "Jira 10400.csv", is not enough."""
    ids = [found[1] for name in archive.files if (found := _ID.search(_stem(name)))]
    return len(ids) > 1 or len("".join(ids)) == 32


def read(archive: Archive, backlog: Backlog, options: Options) -> None:
    backlog.source = any_table.NOTION
    folders: dict[str, list[str]] = defaultdict(list)
    for name in archive.files:
        if name.endswith(".md"):
            folders[name.rpartition("/")[0]].append(name)
    databases = _databases(archive, folders, options)
    chosen = _choose(databases, options)
    read_pages = 0
    for database in databases:
        backlog.databases[database.name] = database.name in chosen
        if database.name not in chosen:
            backlog.left_out[f"Database {quoted(database.name)} (add it with --database)"] += len(database.table.rows)
            continue
        # Recent exports leave the id off the folder's name.
        names = folders.get(database.path) or folders.get(_ID.sub("", database.path), [])
        pages = [_page(name, archive.text(name), database.table) for name in names]
        read_pages += _add(database, pages, backlog, options)
    backlog.left_out["Pages that are not tasks"] = sum(map(len, folders.values())) - read_pages
    backlog.left_out["Attached files"] = sum(not name.endswith((".md", ".csv")) for name in archive.files)
    backlog.left_out = +backlog.left_out


def _stem(name: str) -> str:
    return name.rpartition(".")[0].removesuffix("_all")


def _name(path: str) -> str:
    return _ID.sub("", path.rpartition("/")[2])


def _databases(archive: Archive, folders: Container[str], options: Options) -> list[Database]:
    """A linked view repeats some rows of a database, and has neither an `_all` copy nor a folder of pages."""
    tables = {_stem(name): name for name in sorted(archive.files) if name.endswith(".csv")}  # `_all` sorts last.
    complete = {path for path, name in tables.items() if name.endswith("_all.csv")}
    own = complete | {path for path in tables if path in folders}
    if not complete:  # Older exports have no `_all`, so there a view is known only by repeating a database's name.
        names = set(map(_name, own))
        own |= {path for path in tables if _name(path) not in names}
    if not own:
        raise unreadable("The Notion export holds no database.", 'Export the database in the format "Markdown & CSV".')
    return [
        Database(_name(path), path, Table(archive.text(tables[path]), options.title_column, _name(path), ","))
        for path in sorted(own)
    ]


def _choose(databases: list[Database], options: Options) -> set[str]:
    names = {fold(database.name): database.name for database in databases}
    if unknown := [name for name in options.databases if fold(name) not in names]:
        known = ", ".join(map(quoted, list(names.values())[:30]))
        raise unreadable(f"The zip has no database {quoted(unknown[0])}.", f"It has: {known}.", "databases")
    best = max(database.task_score() for database in databases)
    likeliest = {database.name for database in databases if database.task_score() == best}
    return {names[fold(name)] for name in options.databases} or likeliest


def _page(name: str, text: str, table: Table) -> Page:
    """A page is "# Title", its properties, and its body, with a blank line between them."""
    heading, _, rest = text.partition("\n\n")
    block, _, body = rest.partition("\n\n")
    if block.partition(":")[0].strip() not in table.header:
        block, body = "", rest
    found = _ID.search(_stem(name))
    return Page(found[1] if found else name, heading.removeprefix("#").strip(), set(block.split("\n")), body.strip())


def _add(database: Database, pages: list[Page], backlog: Backlog, options: Options) -> int:
    table = database.table
    by_title: dict[str, list[Page]] = defaultdict(list)
    for page in pages:
        by_title[page.title].append(page)
    # The title column can have any name and place, but its values head the pages.
    matches = [sum(text in by_title for row in table.rows for text in row.at([c])) for c in range(len(table.header))]
    known = any_table.find_title(table)
    if not known or (not table.title_was_named and max(matches) > 2 * matches[known[0]]):
        table.take("title", [matches.index(max(matches, default=0))] if matches else [])
    used = 0
    for item, row in any_table.add_rows(table, backlog, options, {page.id for page in pages}):
        item.project = item.project or ("" if table.find("project") else database.name)
        if candidates := by_title.get(item.title or "Untitled"):
            _attach(item, row, candidates)
            used += 1
    return used


def _attach(item: Item, row: Row, candidates: list[Page]) -> None:
    """Among pages of one title, a row's own is the one that repeats most of its values."""
    lines = {f"{heading}: {text}" for heading, text in zip(row.table.header, row.cells, strict=False)}
    page = max(candidates[:_MAX_PAGES_COMPARED], key=lambda page: (len(page.properties & lines), -len(page.properties)))
    candidates.remove(page)
    item.aliases.append(page.id)
    item.description = "\n\n".join(filter(None, [item.description, page.body]))
