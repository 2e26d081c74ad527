"""Jira's CSV export, in any language."""

import re

from app.transfer.backlog import Backlog, Comment, Item, Stage, quoted
from app.transfer.limits import MAX_NAME
from app.transfer.options import Options
from app.transfer.readers.amounts import points, set_estimate, whole
from app.transfer.readers.dates import Dates
from app.transfer.readers.jira.wiki import to_markdown
from app.transfer.readers.table import Row, Table
from app.transfer.readers.words import COLUMNS, LINKS, UNRESOLVED, fold, set_priority, stage_of

_KEY = re.compile(r"[A-Z][A-Z0-9_]*-\d+")
_COMMENT = re.compile(r"([^;\n]{0,20}\d[^;\n]{0,20}\d:\d\d[^;\n]{0,20});([^;\n]*);(.*)", re.DOTALL)
_FIRST_COLUMNS = ("title", "jira_key", "jira_id", "type", "status", "project key", "project")
_FULL_EXPORT_WIDTH = 20
_PEOPLE = ("assignee", "author", "Creator", "Project lead")


def recognises(table: Table) -> bool:
    return bool(table.find("jira_key") and table.find("title")) or _is_full_export(table)


def _is_full_export(table: Table) -> bool:
    """In every language it begins with summary, key, id, type, status, project key and project name."""
    if len(table.header) < _FULL_EXPORT_WIDTH or not table.rows or len(table.rows[0].cells) < 7:
        return False
    _, key, number, _, _, project, *_ = table.rows[0].cells
    return bool(_KEY.fullmatch(key)) and number.isdigit() and key.startswith(f"{project}-")


def read(table: Table, backlog: Backlog, options: Options) -> None:
    backlog.source = "Jira"
    table.take("title", table.find("summary") or table.find("title"))
    if _is_full_export(table):
        for column, field in enumerate(_FIRST_COLUMNS):
            table.take(field, table.find(field) or [column])
    table.name_by_brackets()
    table.take_every("parent")
    table.take_every("points")
    _take_blocking_links(table, backlog)
    names = _names_by_account(table)
    comment_dates = ((where, text.partition(";")[0]) for where, text in table.values("comment") if ";" in text)
    dates = Dates(backlog, options, [*table.values("created", "closed", "due", "Updated"), *comment_dates])
    rows = list(table.task_rows(backlog, "jira_key"))
    if all("|" in row.get("rank") for row in rows):
        rows.sort(key=lambda row: row.get("rank"))
    for row in rows:
        backlog.add(_item(row, backlog, dates, names))
    table.report_unread(backlog)
    if len(rows) == 1000:
        backlog.warnings.append("Jira often cuts an export at 1,000 issues, so some may be missing.")


def stage(finished: bool, status: str, resolution: str) -> Stage:
    """Jira files cancelled work under Done; only its status or resolution tells them apart."""
    if not finished:
        return Stage.OPEN
    return Stage.DROPPED if Stage.DROPPED in (stage_of(status), stage_of(resolution)) else Stage.DONE


def _item(row: Row, backlog: Backlog, dates: Dates, names: dict[str, str]) -> Item:
    status, resolution, category = row.get("status"), row.get("resolution"), row.get("category")
    # A resolution can outlive a reopening, so the category decides wherever there is one.
    finished = stage_of(category or status) is not Stage.OPEN or (
        not category and fold(resolution) not in {"", *UNRESOLVED}
    )
    *earlier_sprints, sprint = row.all("sprint") or [""]
    item = Item(
        row.where,
        title=row.get("title"),
        ref=row.get("jira_key"),
        key=row.get("jira_key"),
        aliases=[whole(number) for number in row.all("jira_id")],
        description=to_markdown(row.get("description"), names),
        status=status,
        stage=stage(finished, status, resolution),
        labels=[label for cell in row.all("labels") for label in re.split(r"[\s,;]+", cell)],
        assignees=row.all("assignee"),
        project=row.get("project"),
        sprint=sprint,
        parent=whole(row.get("parent")),
        blocked_by=row.all("blocked_by"),
        blocks=row.all("blocks"),
        details={
            "Type": row.get("type"),
            "Points": points(row.get("points")),
            "Reporter": row.get("author"),
            "Resolution": resolution,
            "Components": ", ".join(row.all("components")),
            "Fix versions": ", ".join(row.all("versions")),
            "Earlier sprints": ", ".join(earlier_sprints),
            "Start": row.get("start"),
        },
    )
    item.add_section("Environment", to_markdown(row.get("environment"), names))
    item.add_section("Acceptance criteria", to_markdown(row.get("Acceptance Criteria"), names))
    set_priority(backlog, item, row.get("priority"))
    set_estimate(backlog, item, row.get("jira_estimate"), "s")
    item.due = dates.due(item, row.get("due"))
    item.created_at = dates.instant(item, "Created", row.get("created"))
    item.closed_at = dates.instant(item, "Resolved", row.get("closed"))
    for cell in row.all("comment"):
        when, account, text = parts.groups() if (parts := _COMMENT.fullmatch(cell)) else ("", "", cell)
        at = dates.instant(item, "Comment date", when)
        item.comments.append(Comment(to_markdown(text, names), names.get(account, account), at))
    return item


def _take_blocking_links(table: Table, backlog: Backlog) -> None:
    """An inward link names an issue that blocks this one, and an outward link one that this one blocks."""
    sides: dict[str, list[int]] = {"inward": [], "outward": []}
    for column, heading in enumerate(table.header):
        if heading.endswith(")") and fold(heading.rpartition("(")[2]) in LINKS["blocking"]:
            side = next((side for side in sides if any(word in fold(heading) for word in LINKS[side])), None)
            if side:
                sides[side].append(column)
            else:
                backlog.warn(f"column {column + 1}", f"cannot tell which way the links in {quoted(heading)} point.")
    table.take("blocked_by", sides["inward"])
    table.take("blocks", sides["outward"])


def _names_by_account(table: Table) -> dict[str, str]:
    """Comments and mentions give only an account id. Elsewhere in the file, ids stand beside names."""
    headings = [fold(heading) for heading in table.header]
    people = {name for field in _PEOPLE for name in COLUMNS.get(field, [fold(field)])}
    pairs = [
        [column, column + 1]
        for column, heading in enumerate(headings[:-1])
        if heading in people and heading in headings[column + 1] != heading
    ]
    watchers = table.find("Watchers"), table.find("Watchers Id")
    pairs += [list(pair) for pair in zip(*watchers, strict=False)]
    table.take("account ids", [account for _, account in pairs])
    filled = (row.at(pair) for row in table.rows for pair in pairs)
    return {pair[1]: pair[0][:MAX_NAME] for pair in filled if len(pair) == 2}
