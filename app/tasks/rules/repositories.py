"""Who set a project's repository. What one agent sets up never changes what another agent's call means."""

from datetime import datetime
from typing import TypedDict

from app.db.tables.tasks import Project
from app.db.transactions import Reading


class RepoSetter(TypedDict):
    repo_set_by: str | None
    repo_set_at: datetime | None


def binding_on_caller(r: Reading, projects: list[Project]) -> list[Project]:
    """Leaves out each project whose repository another agent set, unless it came first among these."""
    first = min(projects, key=lambda project: project.repo_set_at or project.created_at, default=None)
    return [project for project in projects if project is first or project.repo_set_by in (None, r.actor.id)]


def repo_setter(r: Reading, address: str | None) -> RepoSetter:
    """The columns that record who gave a project its repository."""
    by_agent = address and r.actor.is_agent
    return {"repo_set_by": r.actor.id if by_agent else None, "repo_set_at": r.now if address else None}
