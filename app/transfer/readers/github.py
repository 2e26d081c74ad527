"""GitHub issues, from `gh issue list --json` or from the REST API."""

import re

from pydantic import JsonValue

from app.transfer.backlog import Backlog, Comment, Item, Stage
from app.transfer.options import Options
from app.transfer.readers.dates import Dates
from app.transfer.readers.records import Record, numbered
from app.transfer.readers.words import fold, stage_of

_ADDRESS = re.compile(r"https?://[^/@]{1,200}/(?:api/v3/)?(?:repos/)?([^/]{1,100}/[^/]{1,100})/issues/(\d+)")
_DEFAULT_LIMIT = 30
_COMMENT_LIMIT = 100
_BOOKKEEPING = (
    "id nodeid repositoryurl labelsurl commentsurl eventsurl timelineurl authorassociation assignee "
    "subissuessummary issuedependenciessummary"
)


def recognises(first: Record) -> bool:
    return first.has("title") and first.has("number", "url", "body", "state", "closed", "labels", "assignees")


def read(values: list[JsonValue], backlog: Backlog, options: Options) -> None:
    backlog.source = "GitHub"
    dates = Dates(backlog, options)
    for where, issue in numbered(backlog, values, "issue"):
        if issue.has("pull_request"):
            backlog.skip(where, "it is a pull request")
        else:
            backlog.add(_item(where, issue, backlog, dates))
    if len(values) == _DEFAULT_LIMIT:
        backlog.warnings.append("gh lists 30 open issues unless told more. Add --state all --limit 10000.")
    if not Record(values[0]).has("state", "closed", "closedAt"):
        backlog.warnings.append("The file does not say which issues are closed. Add state to gh's --json fields.")


def _item(where: str, issue: Record, backlog: Backlog, dates: Dates) -> Item:
    url = issue.text("html_url", "url")
    repository = address[1] if (address := _ADDRESS.match(url)) else ""
    if address:
        backlog.repositories[repository] = f"https://{url.split('/')[2].removeprefix('api.')}/{repository}"
    key = _key(issue, repository)
    milestone = issue.record("milestone")
    closed = issue.flag("closed") or stage_of(issue.text("state")) != Stage.OPEN or bool(issue.text("closedAt"))
    if fold(issue.text("state")) == "open":
        closed = False
    dropped = stage_of(issue.text("stateReason")) is Stage.DROPPED
    item = Item(
        where,
        title=issue.text("title"),
        ref=key,
        key=key,
        description=issue.text("body"),
        status="Open" if not closed else "Not planned" if dropped else "Closed",
        stage=Stage.OPEN if not closed else Stage.DROPPED if dropped else Stage.DONE,
        labels=issue.texts("labels", "name"),
        assignees=issue.texts("assignees", "login"),
        project=repository,
        sprint=milestone.text("title"),
        parent=_key(issue.record("parent"), repository),
        children=[_key(other, repository) for other in issue.records("subIssues")],
        blocked_by=[_key(other, repository) for other in issue.records("blockedBy")],
        blocks=[_key(other, repository) for other in issue.records("blocking")],
        details={
            "Link": url,
            "Type": issue.record("issueType").text("name") or issue.record("type").text("name"),
            "Author": _author(issue),
        },
    )
    item.created_at = dates.instant(item, "Created", issue.text("createdAt"))
    item.closed_at = dates.instant(item, "Closed", issue.text("closedAt"))
    if item.sprint:
        due = dates.instant(item, "Milestone due", milestone.text("dueOn"))
        backlog.sprint_dates[item.sprint] = (None, due.date() if due else None)
    for comment in issue.records("comments"):
        at = dates.instant(item, "Comment date", comment.text("createdAt"))
        item.comments.append(Comment(comment.text("body"), _author(comment), at))
    if len(item.comments) == _COMMENT_LIMIT:
        backlog.warn(where, f"gh lists only an issue's first {_COMMENT_LIMIT} comments, so some may be missing.")
    if issue.text("comments") not in ("", "0"):
        backlog.left_out["Comments (the file only counts them)"] += 1
    issue.report_unread(backlog, _BOOKKEEPING)
    return item


def _key(issue: Record, repository: str) -> str:
    if address := _ADDRESS.match(issue.text("html_url", "url")):
        issue.value("number")
        return f"{address[1]}#{address[2]}"
    return issue.text("number") and f"{repository}#{issue.text('number')}"


def _author(record: Record) -> str:
    return record.record("author").text("login") or record.record("user").text("login")
