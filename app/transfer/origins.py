"""Knowing a task again when its file is imported a second time, and what may then change."""

from collections import defaultdict
from datetime import datetime, timedelta

from app.core.replies import iso
from app.db.tables.base import Json
from app.db.tables.transfer import Origin
from app.db.transactions import Reading
from app.transfer.backlog import Backlog, Item
from app.transfer.drafts import fingerprint

# Columns that change together or not at all.
GROUPS = (
    ("title",),
    ("description",),
    ("priority",),
    ("labels",),
    ("due_at", "due_is_date"),
    ("estimate_minutes",),
    ("assignee_id",),
    ("project_id",),
    ("sprint_id",),
    ("state", "column_id"),
    ("archived_at",),
    ("source_status",),
)
_COLUMNS = {column for group in GROUPS for column in group}
# The same time, exported once without a zone and once with one.
_ZONES_APART = timedelta(hours=14)


def family(backlog: Backlog) -> str:
    """A Notion table outside its zip may show no sign of being one."""
    return "CSV" if backlog.source == "Notion" else backlog.source


def load(r: Reading, source: str) -> list[Origin]:
    statement = "SELECT * FROM origins WHERE workspace_id = %(ws)s AND source = %(source)s ORDER BY task"
    return r.all(Origin, statement, source=source)


def match(backlog: Backlog, origins: list[Origin]) -> dict[str, Origin]:
    """The earlier tasks that are this file's, by ref.

    Unrelated backlogs share ids: every Task Master file has a task 1. So an earlier import counts only if at
    least half of the tasks whose ids it shares with this file look the same.
    """
    items = {item.ref: item for item in backlog.items}
    shared: dict[datetime, list[Origin]] = defaultdict(list)
    for origin in origins:
        if origin.ref in items:
            shared[origin.first_imported_at].append(origin)
    alike = {
        moment: sum(_looks_same(items[origin.ref], origin.fields, backlog) for origin in group) / len(group)
        for moment, group in shared.items()
    }
    likeliest_last = sorted((moment for moment in shared if alike[moment] >= 0.5), key=alike.__getitem__)
    return {origin.ref: origin for moment in likeliest_last for origin in shared[moment]}


def _looks_same(item: Item, earlier: Json, backlog: Backlog) -> bool:
    created = earlier.get("created") and datetime.fromisoformat(earlier["created"])
    same_age = abs(item.created_at - created) <= _ZONES_APART if item.created_at and created else None
    if item.ref.startswith("title:"):
        same_project = not item.project or earlier.get("project") in (None, item.project.casefold())
        return same_project and same_age is not False
    if item.title.casefold() == earlier["title"].casefold():
        return True
    # Two sheets made on one day both have a row 1. Two Jira sites both have a KAN-1, and two repositories a #1.
    worldwide = backlog.source == "Trello" or (backlog.source == "GitHub" and "/" in item.ref)
    return worldwide or (bool(same_age) and not backlog.reuses_ids)


def remembered(columns: Json) -> Json:
    """Column values in the form that an origin keeps. Empty ones are left out."""
    kept = {name: value for name, value in columns.items() if value and name in _COLUMNS}
    if "description" in kept:
        kept["description"] = fingerprint(kept["description"])
    if "due_at" in kept:
        kept["due_at"] = iso(kept["due_at"])
    if "archived_at" in kept:
        kept["archived_at"] = True
    return kept


def differing(wanted: Json, other: Json, groups: tuple[tuple[str, ...], ...] = GROUPS) -> list[tuple[str, ...]]:
    """A file with fewer columns says nothing of the rest, so an empty value never counts as a difference."""
    return [group for group in groups if group[0] in wanted and not same(group, wanted, other)]


def same(group: tuple[str, ...], one: Json, other: Json) -> bool:
    return all(one.get(column) == other.get(column) for column in group)
