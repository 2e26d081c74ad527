"""The JSON Lines that `bd export` writes."""

from pydantic import JsonValue

from app.transfer.backlog import Backlog, Comment, Item
from app.transfer.options import Options
from app.transfer.readers.amounts import set_estimate
from app.transfer.readers.dates import Dates
from app.transfer.readers.records import Record, numbered
from app.transfer.readers.words import fold, set_priority, stage_of

_SECTIONS = {"design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}
_DETAILS = {
    "issue_type": "Type",
    "owner": "Owner",
    "created_by": "Author",
    "close_reason": "Close reason",
    "external_ref": "Reference",
    "defer_until": "Deferred until",
}
_BLOCKING_LINKS = ("blocks", "waitsfor", "conditionalblocks", "")
_BOOKKEEPING = "contenthash sourcerepo dependencycount dependentcount commentcount compactionlevel originalsize"


def recognises(first: Record) -> bool:
    return first.has("_type") if not first.has("id") else first.has("issue_type", "created_at") and first.has("status")


def read(values: list[JsonValue], backlog: Backlog, options: Options) -> None:
    backlog.source = "beads"
    dates = Dates(backlog, options)
    for where, bead in numbered(backlog, values, "record"):
        if fold(bead.text("status")) == "tombstone":
            backlog.left_out["Deleted issues"] += 1
        elif bead.text("_type") == "memory":
            backlog.left_out["Memories"] += 1
        else:
            backlog.add(_item(where, bead, backlog, dates))
    ids = {item.ref for item in backlog.items}
    for item in backlog.items:  # A child's id is its parent's and a number, even where no link says so.
        if not item.parent and (parent := item.ref.rpartition(".")[0]) in ids:
            item.parent = parent


def _item(where: str, bead: Record, backlog: Backlog, dates: Dates) -> Item:
    item = Item(
        where,
        title=bead.text("title"),
        ref=bead.text("id"),
        key=bead.text("id"),
        description=bead.text("description"),
        status=bead.text("status"),
        stage=stage_of(bead.text("status")),
        labels=bead.texts("labels"),
        assignees=bead.texts("assignee"),
        details={label: bead.text(name) for name, label in _DETAILS.items()},
    )
    for name, heading in _SECTIONS.items():
        item.add_section(heading, bead.text(name))
    priority = bead.text("priority")
    set_priority(backlog, item, f"P{priority}" if priority.isdigit() else priority)
    set_estimate(backlog, item, bead.text("estimated_minutes"), "m")
    item.due = dates.due(item, bead.text("due_at"))
    item.created_at = dates.instant(item, "Created", bead.text("created_at"))
    item.closed_at = dates.instant(item, "Closed", bead.text("closed_at"))
    for link in bead.records("dependencies"):
        kind, other = link.text("type", "dependency_type"), link.text("depends_on_id", "id")
        if fold(kind) in _BLOCKING_LINKS:
            item.blocked_by.append(other)
        elif fold(kind) == "parentchild" and not item.parent:
            item.parent = other
        else:
            backlog.left_out[f"Links ({kind})"] += 1
    for comment in bead.records("comments"):
        at = dates.instant(item, "Comment date", comment.text("created_at"))
        item.comments.append(Comment(comment.text("text"), comment.text("author"), at))
    bead.report_unread(backlog, _BOOKKEEPING)
    return item
