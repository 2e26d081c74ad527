"""What the frame around every page shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from flask import Blueprint, g

from app.actors import Scope
from app.rules.cap import Cap
from app.rules.change import reading
from app.store.transactions import Reading
from app.web import visitor

routes = Blueprint("shell", __name__)

_OTHER_WORKSPACES = """
    SELECT w.id, w.name FROM actors mine
    JOIN actors other ON other.person_id = mine.person_id AND other.kind = 'member' AND other.removed_at IS NULL
    JOIN workspaces w ON w.id = other.workspace_id
    WHERE mine.id = %(actor)s AND w.id <> %(ws)s ORDER BY w.name
"""


@dataclass(frozen=True, slots=True)
class Shell:
    owner: str
    """Whose drafts the browser holds: the person's membership of this workspace."""
    person: str
    workspace: str
    other_workspaces: list[tuple[int, str]]
    can_write: bool
    is_owner: bool
    inbox: int
    cursor: int


@contextmanager
def looking() -> Iterator[Reading]:
    """A reading for a page. The frame is read first, so the page is never older than the cursor that it carries."""
    with reading(visitor.caller()) as r:
        g.now = r.now
        g.shell = Shell(
            owner=str(r.actor.member_id),
            person=r.actor.name,
            workspace=r.workspace.name,
            other_workspaces=[(row.id, row.name) for row in r.all(_OTHER_WORKSPACES)],
            can_write=r.actor.scope >= Scope.WRITE,
            is_owner=r.actor.scope is Scope.OWNER,
            inbox=Cap(r).items,
            cursor=r.workspace.last_event,
        )
        yield r


@routes.app_template_global()
def shell() -> Shell:
    if "shell" not in g:
        with looking():
            pass
    found: Shell = g.shell
    return found
