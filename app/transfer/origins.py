"""What an import last gave a task, and which of its fields a later file changes."""

from app.core.replies import iso
from app.db.tables.base import Json
from app.db.tables.transfer import Origin
from app.db.transactions import Reading
from app.transfer.backlog import PLAIN_TABLES, Backlog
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
    ("source_key",),
)
_COLUMNS = {column for group in GROUPS for column in group}


def family(backlog: Backlog) -> str:
    """The name under which the origins of this source are kept."""
    return "CSV" if backlog.source in PLAIN_TABLES else backlog.source


def load(r: Reading, source: str) -> list[Origin]:
    statement = "SELECT * FROM origins WHERE workspace_id = %(ws)s AND source = %(source)s ORDER BY task"
    return r.all(Origin, statement, source=source)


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
