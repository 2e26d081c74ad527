"""Finding what a caller means by an id or a name."""

import re

from app.core.refusals import Refusal, invalid, not_found
from app.db.tables.base import Json
from app.db.tables.tasks import Project, Sprint
from app.db.tables.workspaces import ActorRow
from app.db.transactions import Reading
from app.tasks.rules.placing import KINDS, first_column
from app.tasks.rules.repositories import binding_on_caller

_LISTED = 20
_PROJECTS = "projects WHERE workspace_id = %(ws)s"


def repo_key(address: str) -> str:
    """`git@host:o/r.git` and `https://host/o/r/` are one repository."""
    bare = re.sub(r"^([a-z+]+://)?([^@/]+@)?", "", address.strip().lower())
    return re.sub(r":(\d+/)?/?", "/", bare, count=1).rstrip("/").removesuffix(".git")


def repo_columns(address: str | None) -> dict[str, str | None]:
    """`git remote get-url` prints any token that a clone was made with, and every viewer would see it."""
    if address:
        address = re.sub(r"(?i)^([a-z+]*https?://)[^/]*@", r"\1", address.strip())
        address = re.sub(r"(?i)^([a-z+]+://[^/:]*):[^/]*@", r"\1@", address)  # SSH needs its user name.
    return {"repo": address, "repo_key": address and repo_key(address)}


def find_column(r: Reading, reference: str) -> Json:
    wanted = reference.casefold()
    for key in ("id", "name"):
        for column in r.workspace.columns:
            if column[key].casefold() == wanted:
                return column
    if (kind := wanted.replace(" ", "")) in KINDS:
        return first_column(r, kind)
    names = ", ".join(column["name"] for column in r.workspace.columns)
    raise not_found("columnId", f"There is no column {reference!r}.", f"Use one of: {names}.")


def find_project(r: Reading, reference: str) -> Project:
    matches = binding_on_caller(r, _matching_projects(r, reference))
    if len(matches) != 1:
        raise _not_one(r, "projectId", "project", reference, matches, _PROJECTS)
    return matches[0]


def find_projects(r: Reading, reference: str) -> list[Project]:
    """For taking work, where a repository's address stands for every project in that repository."""
    matches = _matching_projects(r, reference)
    if not matches:
        raise _not_one(r, "projectId", "project", reference, matches, _PROJECTS)
    repositories = {each.repo_key for each in binding_on_caller(r, matches)}
    return [each for each in matches if each.repo_key in repositories]


def _matching_projects(r: Reading, reference: str) -> list[Project]:
    matches: list[Project] = r.all(
        f"SELECT * FROM {_PROJECTS} AND (id = %(ref)s OR lower(name) = lower(%(ref)s) OR repo_key = %(repo)s)",
        ref=reference,
        repo=repo_key(reference),
    )
    # A name does not outrank a repository, or a project named after one would take tasks from under its rules.
    return [each for each in matches if each.id == reference.lower()] or matches


def find_sprint(r: Reading, reference: str, field: str = "sprintId") -> Sprint:
    matches: list[Sprint] = r.all(
        "SELECT * FROM sprints WHERE workspace_id = %(ws)s AND (id = %(ref)s OR lower(name) = lower(%(ref)s))",
        ref=reference,
    )
    matches = [each for each in matches if each.state != "completed"] or matches
    if len(matches) != 1:
        source = "sprints WHERE workspace_id = %(ws)s AND state <> 'completed'"
        raise _not_one(r, field, "sprint", reference, matches, source)
    return matches[0]


def find_assignee(r: Reading, reference: str) -> ActorRow:
    """By id, name, a person's email address, or `me`."""
    source = "actors WHERE workspace_id = %(ws)s AND removed_at IS NULL AND (kind = 'member' OR scope <> 'person')"
    matches: list[ActorRow] = r.all(
        f"""SELECT * FROM {source} AND (id = %(ref)s OR lower(name) = lower(%(ref)s)
            OR kind = 'member' AND person_id = (SELECT id FROM people WHERE lower(email) = lower(%(ref)s)))""",
        ref=r.actor.self_id if reference.lower() == "me" else reference,
    )
    if len(matches) != 1:
        raise _not_one(r, "assignee", "person or connection", reference, matches, source)
    return matches[0]


def _not_one(
    r: Reading,
    field: str,
    noun: str,
    reference: str,
    matches: list[Project] | list[Sprint] | list[ActorRow],
    source: str,
) -> Refusal:
    if matches:
        choices = ", ".join(f"{each.id} ({each.name})" for each in matches[:_LISTED])
        return invalid(field, f"More than one {noun} matches {reference!r}.", f"Use an id: {choices}.")
    names = ", ".join(row.name for row in r.all(f"SELECT name FROM {source} ORDER BY name LIMIT {_LISTED}"))
    return not_found(
        field, f"There is no {noun} {reference!r}.", f"Use one of: {names}." if names else "Create it first."
    )
