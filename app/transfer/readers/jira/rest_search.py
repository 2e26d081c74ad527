"""What Jira's REST search returns, in API version 2 or 3."""

import re

from pydantic import JsonValue

from app.transfer.backlog import Backlog, Comment, Item, Stage
from app.transfer.options import Options
from app.transfer.readers.amounts import set_estimate
from app.transfer.readers.dates import Dates
from app.transfer.readers.jira import document, wiki
from app.transfer.readers.jira.csv_export import stage
from app.transfer.readers.records import Record, as_text, numbered
from app.transfer.readers.words import LINKS, fold, set_priority, stage_of

_BOOKKEEPING = (
    "workratio progress aggregateprogress lastviewed statuscategory statuscategorychangedate issuerestriction"
)
_SERVER_SPRINT = re.compile(r"\.Sprint@\w+\[.{0,200}?name=(.{1,200}?),\w+=")


def recognises(first: Record) -> bool:
    issue = Record(next(iter(first.list_of("issues")), None)) if first.has("issues") else first
    return (issue.has("key") and issue.has("fields")) or (first.has("issues") and first.has("isLast", "maxResults"))


def read(values: list[JsonValue], backlog: Backlog, options: Options) -> None:
    backlog.source = "Jira"
    dates = Dates(backlog, options)
    pages = [Record(value) for value in values]
    issues = [issue for page in pages for issue in (page.list_of("issues") if page.has("issues") else [page.raw])]
    for where, issue in numbered(backlog, issues, "issue"):
        backlog.add(_item(where, issue, backlog, dates))
    last = pages[-1]
    if last.text("nextPageToken") or last.value("isLast") is False or _total(last) > len(issues):
        backlog.warnings.append("The file is one page of a longer search. Import the other pages too.")


def _item(where: str, issue: Record, backlog: Backlog, dates: Dates) -> Item:
    fields = issue.record("fields")
    status, resolution = fields.record("status"), fields.record("resolution").text("name")
    category = status.record("statusCategory").text("key").lower()
    finished = category == "done" if category else bool(resolution) or stage_of(status.text("name")) != Stage.OPEN
    *earlier_sprints, sprint = _sprints(fields) or [""]
    item = Item(
        where,
        title=fields.text("summary"),
        ref=issue.text("key"),
        key=issue.text("key"),
        description=_markdown(fields, "description"),
        status=status.text("name"),
        stage=stage(finished, status.text("name"), resolution),
        labels=fields.texts("labels"),
        assignees=list(filter(None, [fields.record("assignee").text("emailAddress", "displayName", "name")])),
        project=fields.record("project").text("name"),
        sprint=sprint,
        parent=fields.record("parent").text("key") or fields.record("epic").text("key"),
        children=fields.texts("subtasks", "key"),
        details={
            "Type": fields.record("issuetype").text("name"),
            "Reporter": _person(fields.record("reporter")),
            "Resolution": resolution,
            "Components": ", ".join(fields.texts("components", "name")),
            "Fix versions": ", ".join(fields.texts("fixVersions", "name")),
            "Earlier sprints": ", ".join(earlier_sprints),
        },
    )
    item.add_section("Environment", _markdown(fields, "environment"))
    set_priority(backlog, item, fields.record("priority").text("name"))
    seconds = fields.text("timeoriginalestimate") or fields.record("timetracking").text("originalEstimateSeconds")
    set_estimate(backlog, item, seconds, "s")
    item.due = dates.due(item, fields.text("duedate"))
    item.created_at = dates.instant(item, "Created", fields.text("created"))
    item.closed_at = dates.instant(item, "Resolved", fields.text("resolutiondate"))
    _add_links(item, fields, backlog)
    page = fields.record("comment")
    for comment in page.records("comments"):
        at = dates.instant(item, "Comment date", comment.text("created"))
        item.comments.append(Comment(_markdown(comment, "body"), _person(comment.record("author")), at))
    if _total(page) > len(item.comments):
        backlog.warn(where, f"the file has only {len(item.comments)} of its {_total(page)} comments.")
    fields.report_unread(backlog, _BOOKKEEPING)
    return item


def _add_links(item: Item, fields: Record, backlog: Backlog) -> None:
    for link in fields.records("issuelinks"):
        kind = link.record("type").text("name")
        if fold(kind) not in LINKS["blocking"]:
            backlog.left_out[f"Links ({kind})"] += 1
        elif blocker := link.record("inwardIssue").text("key"):
            item.blocked_by.append(blocker)
        elif blocked := link.record("outwardIssue").text("key"):
            item.blocks.append(blocked)


def _sprints(fields: Record) -> list[str]:
    """Sprints are a custom field whose number differs by site, so they are known by their shape."""
    names = []
    for name, value in fields.raw.items():
        for entry in value if isinstance(value, list) else [value]:
            if isinstance(entry, dict) and ("boardId" in entry or "originBoardId" in entry):
                names.append(Record(entry).text("name"))
            elif name.startswith("customfield") and (old := _SERVER_SPRINT.search(as_text(entry))):
                names.append(old[1])
            else:
                break
            fields.value(name)
    return names


def _markdown(record: Record, name: str) -> str:
    if isinstance(record.value(name), dict):
        return document.to_markdown(record.record(name))
    return wiki.to_markdown(record.text(name), {})


def _person(record: Record) -> str:
    return record.text("displayName", "name", "emailAddress")


def _total(page: Record) -> int:
    return total if isinstance(total := page.value("total"), int) else 0
