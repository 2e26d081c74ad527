"""The people in a workspace, and their roles."""

from typing import Literal

from app.accounts.offboarding import remove, take_back_work
from app.core.actors import Scope
from app.core.arguments import Name, PageArgs, WriteArgs
from app.core.catalogue import operation
from app.core.refusals import invalid, not_found
from app.core.replies import Reply, page
from app.db.enums import Role
from app.db.events import EventType
from app.db.tables.workspaces import ActorRow
from app.db.transactions import Change, Reading

RoleName = Literal["owner", "member", "viewer"]

_PRESENT = "workspace_id = %(ws)s AND removed_at IS NULL"
_PEOPLE = f"""
    SELECT m.id, m.name, p.email, m.role,
        (SELECT count(*) FROM actors WHERE {_PRESENT} AND kind = 'connection' AND member_id = m.id) AS connections
    FROM actors m JOIN people p ON p.id = m.person_id
    WHERE {_PRESENT} AND m.kind = 'member' AND m.id > %(after)s ORDER BY m.id LIMIT %(limit)s"""


class MemberId(WriteArgs):
    id: Name


class SetRole(MemberId):
    role: RoleName


def members(r: Reading, *, after: str = "", limit: int | None = None) -> list[Reply]:
    return r.records(_PEOPLE, after=after, limit=limit)


@operation(Scope.PERSON, "GET /people", tool=False)
def list_people(r: Reading, args: PageArgs) -> Reply:
    """The workspace's people and their roles."""
    rows = members(r, after=args.cursor or "", limit=args.limit + 1)
    return page("people", rows, args.limit, dict, lambda row: row["id"])


@operation(Scope.OWNER, "PATCH /people/{id}", tool=False)
def set_role(c: Change, args: SetRole) -> Reply:
    """Change a person's role. Making them a viewer ends their connections' runs."""
    member = _member(c, args.id)
    if member.role != args.role:
        _give_up_ownership(c, member)
        c.event(EventType.ROLE_CHANGED, name=member.name, role=args.role, was=member.role)
        c.update(ActorRow, member, role=Role(args.role))
        if args.role == "viewer":
            take_back_work(c, _actor_ids_of(c, member), f"{member.name} became a viewer.")
    return {"id": member.id, "name": member.name, "role": member.role}


@operation(Scope.OWNER, "POST /people/{id}/remove", tool=False, destructive=True)
def remove_person(c: Change, args: MemberId) -> Reply:
    """Remove a person from the workspace. Their connections are revoked and their runs end."""
    member = _member(c, args.id)
    _give_up_ownership(c, member)
    c.event(EventType.REMOVED, name=member.name)
    remove(c, _actor_ids_of(c, member), f"{member.name} is no longer in the workspace.")
    return {"id": member.id, "name": member.name}


def leave(c: Change) -> None:
    """Anyone may remove themselves."""
    remove_person(c, MemberId(id=str(c.actor.member_id)))


def _member(c: Change, member_id: str) -> ActorRow:
    member = c.one(ActorRow, f"SELECT * FROM actors WHERE id = %(id)s AND kind = 'member' AND {_PRESENT}", id=member_id)
    if member is None:
        raise not_found("id", "There is no such person here.", "They may have left.")
    return member


def _give_up_ownership(c: Change, member: ActorRow) -> None:
    if member.role != Role.OWNER:
        return
    if c.count(f"SELECT count(*) FROM actors WHERE {_PRESENT} AND role = 'owner'") == 1:
        raise invalid("id", f"{member.name} is the last owner.", "Make someone else an owner first.")
    # Otherwise they could let themselves back in.
    c.defer("DELETE FROM invitations WHERE invited_by = %(id)s", id=member.id)


def _actor_ids_of(c: Change, member: ActorRow) -> list[str]:
    return c.values(str, f"SELECT id FROM actors WHERE {_PRESENT} AND member_id = %(id)s", id=member.id)
