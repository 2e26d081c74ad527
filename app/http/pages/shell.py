"""What the frame around every page shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from flask import Blueprint, g

from app.accounts.workspaces import memberships
from app.change import reading
from app.core.actors import Scope
from app.db.tables.credentials import AccountAlert
from app.db.transactions import Reading
from app.http.pages import visitor
from app.http.pages.agents.banner import NamedPause, named_pauses
from app.inbox.rules.cap import Cap
from app.notify import account_alerts
from app.tasks.rules.teammates import ask_for_teammates

routes = Blueprint("shell", __name__)

_PROJECTS = "SELECT id, name FROM projects WHERE workspace_id = %(ws)s ORDER BY dibs_fold(name)"


@dataclass(frozen=True, slots=True)
class Shell:
    owner: str
    """Whose drafts the browser holds: the person's membership of this workspace."""
    person: str
    workspace: str
    other_workspaces: list[tuple[int, str]]
    projects: list[tuple[str, str]]
    can_write: bool
    is_owner: bool
    inbox: int
    inbox_full: bool
    cursor: int
    alerts: list[AccountAlert]
    pauses: list[NamedPause]
    teammates: list[str]
    """The names that `@` offers."""


@dataclass(frozen=True, slots=True)
class _Project:
    id: str
    name: str


@contextmanager
def page_reading() -> Iterator[Reading]:
    """A reading for a page. The frame is read first, so the page is never older than the cursor that it carries."""
    with reading(visitor.caller()) as r:
        g.now = r.now
        projects, cap = r.ahead(_Project, _PROJECTS), Cap(r)
        people = ask_for_teammates(r)
        alerts = account_alerts.undismissed(r, visitor.visit().device_id)
        others = [each for each in memberships(r, visitor.visit().person_id) if each.workspace_id != r.workspace.id]
        g.shell = Shell(
            owner=str(r.actor.member_id),
            person=r.actor.name,
            workspace=r.workspace.name,
            other_workspaces=[(each.workspace_id, each.workspace) for each in others],
            projects=[(project.id, project.name) for project in projects()],
            can_write=r.actor.scope >= Scope.WRITE,
            is_owner=r.actor.scope is Scope.OWNER,
            inbox=cap.badge,
            inbox_full=cap.full,
            cursor=r.workspace.last_event,
            alerts=alerts(),
            pauses=named_pauses(r, {project.id: project.name for project in projects()}),
            teammates=[name for member, name in people().items() if member != r.actor.member_id],
        )
        yield r


@routes.app_template_global()
def shell() -> Shell:
    if "shell" not in g:
        with page_reading():
            pass
    found: Shell = g.shell
    return found
