"""Finding what a caller means by an id or a name."""

import re

from app.core.forges import repo_key
from app.core.names import MAYBE_NAMED, name_key, named
from app.core.refusals import Refusal, invalid, not_found
from app.db.enums import ColumnKind, SprintState
from app.db.tables.base import BoardColumn
from app.db.tables.tasks import Project, Sprint
from app.db.tables.workspaces import ActorRow
from app.db.transactions import Reading
from app.tasks.rules.placing import KINDS, first_column
from app.tasks.rules.repositories import binding_on_caller

_LISTED = 20
_PROJECTS = "projects WHERE workspace_id = %(ws)s"
_SPRINTS = "sprints WHERE workspace_id = %(ws)s"
_ASSIGNEES = "actors WHERE workspace_id = %(ws)s AND removed_at IS NULL AND (kind = 'member' OR scope <> 'person')"
_ASSIGNEE_BY_ID_OR_EMAIL = f"""SELECT * FROM {_ASSIGNEES} AND (id = %(ref)s
    OR kind = 'member' AND person_id = (SELECT id FROM people WHERE lower(email) = lower(%(ref)s)))"""


def repo_columns(address: str | None) -> dict[str, str | None]:
    """`git remote get-url` prints any token that a clone was made with, and every viewer would see it."""
    if address:
        address = re.sub(r"(?i)^([a-z+]*https?://)[^/]*@", r"\1", address.strip())
        address = re.sub(r"(?i)^([a-z+]+://[^/:]*):[^/]*@", r"\1@", address)  # SSH needs its user name.
    return {"repo": address, "repo_key": address and repo_key(address)}


def find_column(r: Reading, reference: str) -> BoardColumn:
    wanted = name_key(reference)
    for key in ("id", "name"):
        for column in r.workspace.columns:
            if name_key(column[key]) == wanted:
                return column
    if (kind := wanted.replace(" ", "")) in KINDS:
        return first_column(r, ColumnKind(kind))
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


def project_named(r: Reading, name: str) -> Project | None:
    candidates = r.all(Project, f"SELECT * FROM {_PROJECTS} AND {MAYBE_NAMED}", key=name_key(name))
    return next(iter(named(candidates, name)), None)


def _matching_projects(r: Reading, reference: str) -> list[Project]:
    repo = repo_key(reference)
    candidates = r.all(
        Project,
        f"SELECT * FROM {_PROJECTS} AND (id = %(ref)s OR {MAYBE_NAMED} OR repo_key = %(repo)s)",
        ref=reference,
        key=name_key(reference),
        repo=repo,
    )
    # A name does not outrank a repository, or a project named after one would take tasks from under its rules.
    by_name = named(candidates, reference)
    by_id = [each for each in candidates if each.id == reference]
    return by_id or [each for each in candidates if each in by_name or each.repo_key == repo]


def sprints_named(r: Reading, name: str) -> list[Sprint]:
    return named(r.all(Sprint, f"SELECT * FROM {_SPRINTS} AND {MAYBE_NAMED}", key=name_key(name)), name)


def find_sprint(r: Reading, reference: str, field: str = "sprintId") -> Sprint:
    by_id = r.all(Sprint, f"SELECT * FROM {_SPRINTS} AND id = %(id)s", id=reference)
    matches = by_id or sprints_named(r, reference)
    matches = [each for each in matches if each.state != SprintState.COMPLETED] or matches
    if len(matches) != 1:
        raise _not_one(r, field, "sprint", reference, matches, f"{_SPRINTS} AND state <> 'completed'")
    return matches[0]


def find_assignee(r: Reading, reference: str, field: str = "assignee") -> ActorRow:
    """By id, name, a person's email address, or `me`."""
    wanted = (r.actor.self_id or "") if reference.lower() == "me" else reference
    exact = r.ahead(ActorRow, _ASSIGNEE_BY_ID_OR_EMAIL, ref=wanted)
    by_name = named(r.all(ActorRow, f"SELECT * FROM {_ASSIGNEES} AND {MAYBE_NAMED}", key=name_key(wanted)), wanted)
    matches = list({each.id: each for each in exact() + by_name}.values())
    if len(matches) != 1:
        raise _not_one(r, field, "person or connection", reference, matches, _ASSIGNEES)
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
    names = ", ".join(r.values(str, f"SELECT name FROM {source} ORDER BY name LIMIT {_LISTED}"))
    return not_found(
        field, f"There is no {noun} {reference!r}.", f"Use one of: {names}." if names else "Create it first."
    )
