"""A file's items in the board's terms, as far as that can be done before the workspace is locked."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

from app.core.lookalikes import look_key
from app.core.names import name_key
from app.core.replies import iso
from app.db.tables.base import Json
from app.db.transactions import Reading
from app.tasks.fields import due_columns
from app.transfer.backlog import Backlog, Comment, Item

MAX_DESCRIPTION = 100_000
MAX_COMMENT = 10_000

_MEMBERS = """SELECT a.id, a.name, p.email FROM actors a JOIN people p ON p.id = a.person_id
              WHERE a.workspace_id = %(ws)s AND a.kind = 'member' AND a.removed_at IS NULL"""


@dataclass(slots=True)
class Draft:
    item: Item
    columns: Json
    facts: dict[str, str]
    comments: dict[str, Comment]
    """By a fingerprint that the same comment has in the next export."""


@dataclass(frozen=True, slots=True)
class _Member:
    id: str
    name: str
    email: str


def members(r: Reading) -> dict[str, str]:
    """The id of each member, by address and by any name that only one of them has."""
    rows = r.all(_Member, _MEMBERS)
    names = Counter(name_key(row.name) for row in rows)
    by_name = {name_key(row.name): row.id for row in rows if names[name_key(row.name)] == 1}
    return by_name | {name_key(row.email): row.id for row in rows}


_look_of = lru_cache(maxsize=4096)(look_key)  # A file has many comments and few authors.


def signed(author: str, people: dict[str, str]) -> str:
    """An imported comment that names a member must not look as if that member wrote it here."""
    return f"{author} (imported)" if _look_of(author) in map(_look_of, people) else author


def fingerprint(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def draft(item: Item, backlog: Backlog, people: dict[str, str]) -> Draft:
    assignee = next((name for name in item.assignees if _member_id(name, people)), "")
    others = ", ".join(name for name in item.assignees if name != assignee)
    description = _with_details(item.description, ({"Assigned to": others} if others else {}) | item.details)
    comments = item.comments
    if len(description) > MAX_DESCRIPTION:
        backlog.warn(item.where, f"its description passes {MAX_DESCRIPTION:,} characters, and goes on in comments.")
        comments = [Comment(description[MAX_DESCRIPTION:]), *comments]
    columns = {
        "title": item.title,
        "description": description[:MAX_DESCRIPTION] or None,
        "priority": item.priority,
        "labels": item.labels,
        "estimate_minutes": item.estimate_minutes,
        "assignee_id": _member_id(assignee, people),
        "source_key": item.key or None,
        "source_status": item.status or None,
        **due_columns(item.due),
    }
    return Draft(item, columns, _facts(item, backlog), _fingerprinted(comments, people) if comments else {})


def _member_id(name: str, people: dict[str, str]) -> str | None:
    """Azure DevOps writes a person as "Ann <ann@example.com>"."""
    spellings = [name, *reversed(name.removesuffix(">").split(" <"))]
    return next(filter(None, (people.get(name_key(each)) for each in spellings)), None)


def _facts(item: Item, backlog: Backlog) -> dict[str, str]:
    """What tells whether a later file means the same task, and whether it has moved there."""
    return {
        "created": iso(item.created_at) if item.created_at else "",
        "project": item.project.casefold(),
        "section": item.section,
        "heading": backlog.title,
        "sprint": item.sprint.casefold(),
        "status": f"{item.stage} {item.status.casefold()}",
    }


def _with_details(description: str, details: dict[str, str]) -> str:
    lines = "\n".join(f"- **{name}:** " + value.replace("\n", "\n  ") for name, value in details.items())
    return "\n\n---\n\n".join(filter(None, [description, lines]))


def _fingerprinted(comments: list[Comment], people: dict[str, str]) -> dict[str, Comment]:
    """By text alone: a time or an author can be spelled otherwise in another export of the same tracker."""
    seen: Counter[str] = Counter()
    found = {}
    for comment in comments:
        for start in range(0, len(comment.body), MAX_COMMENT):
            body = comment.body[start : start + MAX_COMMENT]
            seen[body] += 1
            found[fingerprint(f"{seen[body]} {body}")] = Comment(body, signed(comment.author, people), comment.at)
    return found
