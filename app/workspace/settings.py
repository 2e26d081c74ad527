"""The workspace's own settings."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from app.core.actors import Scope
from app.core.arguments import Name, WriteArgs, text
from app.core.catalogue import operation
from app.core.days import known_zone
from app.core.refusals import set_and_cleared
from app.core.replies import Reply, lean
from app.db.events import EventType
from app.db.tables.workspaces import Workspace
from app.db.transactions import Change
from app.tasks.rules.writing import rebuild_timing

_NAMES = {"name": "name", "time_zone": "timeZone", "cap_items": "capItems", "cap_minutes": "capMinutes"}


class UpdateWorkspace(WriteArgs):
    name: Annotated[str, text(100)] | None = None
    time_zone: Annotated[Name, AfterValidator(known_zone)] | None = None
    cap_items: int | None = Field(None, ge=1, le=10_000)
    """The Inbox is full at this many items."""
    cap_minutes: int | None = Field(None, ge=1, le=100_000)
    """Or at this many minutes of estimated review."""
    clear: list[Literal["capItems"]] | None = Field(None, max_length=1)
    """Cleared, capItems follows the number of people."""


@operation(Scope.OWNER, "PATCH /workspace", tool=False)
def update_workspace(c: Change, args: UpdateWorkspace) -> Reply:
    """Change the workspace's name, time zone or cap."""
    if args.clear and args.cap_items:
        raise set_and_cleared("capItems")
    fields: Reply = args.given(set(_NAMES)) | ({"cap_items": None} if args.clear else {})
    values = {name: value for name, value in fields.items() if getattr(c.workspace, name) != value}
    if values:
        changes = {_NAMES[name]: {"from": getattr(c.workspace, name), "to": value} for name, value in values.items()}
        c.update(Workspace, c.workspace, **values)
        c.event(EventType.WORKSPACE_UPDATED, changes=changes)
    if "time_zone" in values:
        rebuild_timing(c)
    return {"workspace": lean(**show_workspace(c.workspace))}


def show_workspace(workspace: Workspace) -> Reply:
    return {shown: getattr(workspace, name) for name, shown in _NAMES.items()}
