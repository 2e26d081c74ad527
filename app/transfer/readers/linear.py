"""Linear's CSV export."""

import re

from app.transfer.backlog import Backlog, Item, Stage
from app.transfer.options import Options
from app.transfer.readers.amounts import points
from app.transfer.readers.dates import Dates
from app.transfer.readers.table import Row, Table, split
from app.transfer.readers.words import is_set, set_priority, stage_of

_FORMULA_GUARD = re.compile(r"^'(?=[-+=@∑√∏<>＜＞≤≥＝≠±÷×])")
_DATES = ("Created", "Completed", "Canceled", "Due Date", "Cycle Start", "Cycle End")
_DETAILS = ("Team", "Creator", "Project Milestone", "Milestone", "Initiatives", "Related to", "Duplicate of")
_OWN_COLUMNS = ("Team", "Cycle Number", "Cycle Name", "Parent issue", "Triaged", "Canceled", "SLA Status")


def recognises(table: Table) -> bool:
    return bool(table.find("ID") and table.find("title")) and sum(bool(table.find(n)) for n in _OWN_COLUMNS) > 1


def read(table: Table, backlog: Backlog, options: Options) -> None:
    backlog.source = "Linear"
    dates = Dates(backlog, options, table.values(*_DATES))
    for row in table.task_rows(backlog, "ID"):
        item = Item(
            row.where,
            title=_FORMULA_GUARD.sub("", row.get("title")),
            ref=row.get("ID"),
            key=row.get("ID"),
            description=_FORMULA_GUARD.sub("", row.get("description")),
            status=row.get("status"),
            stage=_stage(row),
            archived=is_set(row.get("Archived")),
            labels=[label for cell in row.all("labels") for label in cell.split(",")],
            assignees=row.all("Assignee"),
            project=row.get("Project"),
            sprint=row.get("Cycle Name") or (row.get("Cycle Number") and f"Cycle {row.get('Cycle Number')}"),
            parent=row.get("Parent issue"),
            blocked_by=split(row.get("Blocked by")),
            details={"Estimate": points(row.get("Estimate"))} | {name: row.get(name) for name in _DETAILS},
        )
        set_priority(backlog, item, row.get("priority"))
        item.due = dates.day(item, "Due date", row.get("Due Date"))
        item.created_at = dates.instant(item, "Created", row.get("Created"))
        item.closed_at = dates.instant(item, "Closed", row.get("Completed") or row.get("Canceled"))
        if item.sprint and item.sprint not in backlog.sprint_dates:
            start, end = (dates.day(item, name, row.get(name)) for name in ("Cycle Start", "Cycle End"))
            backlog.sprint_dates[item.sprint] = (start, end)
        backlog.add(item)
    table.take("Cycle Number")
    table.report_unread(backlog)
    backlog.left_out["Comments (Linear does not export them)"] = 0
    if len(table.rows) in (250, 2000):
        backlog.warnings.append(f"Linear cuts a view's export at {len(table.rows):,} issues, so some may be missing.")


def _stage(row: Row) -> Stage:
    """Teams name their own statuses, so the timestamps come first."""
    if is_set(row.get("Canceled")):
        return Stage.DROPPED
    if is_set(row.get("Completed")):
        return Stage.DONE
    return Stage.OPEN if is_set(row.get("Started")) and row.table.find("Completed") else stage_of(row.get("status"))
