"""The first owner and their workspace."""

from app.accounts.links import Purpose, spend_with_workspace
from app.accounts.passwords import hash_password
from app.accounts.people import Label, Newcomer, register
from app.accounts.workspaces import add_member, create_workspace
from app.change import change
from app.core.actors import Caller
from app.core.days import time_zones
from app.db.sql import transaction


class FirstOwner(Newcomer):
    workspace: Label
    time_zone: Label = "UTC"
    """Sent by the browser and not typed, so an unknown zone becomes UTC and is not refused."""


def set_up(secret: str, args: FirstOwner) -> tuple[str, int]:
    """Returns the ids of the new person and workspace."""
    password_hash = hash_password(args.password)
    zone = time_zones().get(args.time_zone.lower(), "UTC")
    with transaction() as sql:
        spend_with_workspace(sql, Purpose.WELCOME, secret)
        person = register(sql, args, password_hash)
        workspace_id = create_workspace(sql, args.workspace, zone)
    with change(Caller(workspace_id)) as c:
        add_member(c, person, "owner")
    return person.id, workspace_id
