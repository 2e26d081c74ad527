"""Inviting someone. The link admits whoever holds it, once; it never signs in an account that already exists."""

import hmac
from dataclasses import dataclass
from datetime import timedelta

from app.accounts.links import GOOD_FOR, Purpose, dead_link, find_link, issue_for_invitation, spend_with_workspace
from app.accounts.members import RoleName
from app.accounts.passwords import hash_password
from app.accounts.people import Email, Newcomer, load_person, register
from app.accounts.throttle import Limit
from app.accounts.workspaces import add_member
from app.change import change
from app.core.actors import Caller, Scope
from app.core.arguments import Args, Name, WriteArgs
from app.core.catalogue import operation
from app.core.ids import new_id
from app.core.refusals import forbidden, invalid, not_found
from app.core.replies import Reply
from app.db.enums import Role
from app.db.events import EventType
from app.db.secrets import signed
from app.db.sql import database
from app.db.tables.credentials import Invitation
from app.db.transactions import Change, Reading

# The refusal of a taken address reveals that it has an account, so tries are limited.
_TRIES = Limit("tries with this invitation", 20, timedelta(hours=1))
_MEMBER = """SELECT m.name FROM actors m JOIN people p ON p.id = m.person_id WHERE m.workspace_id = %(ws)s
             AND m.kind = 'member' AND m.removed_at IS NULL AND lower(p.email) = lower(%(email)s)"""


class Invite(Args):
    email: Email | None = None
    role: RoleName = "member"


class InvitationId(WriteArgs):
    id: Name


@dataclass(frozen=True, slots=True)
class NewInvitation:
    link: str
    link_to_mail: str
    """It also proves the address, so the inviter must not see it."""
    inviter: str
    workspace: str


def invite(c: Change, args: Invite) -> NewInvitation:
    """Not an operation: a token that could invite would outlive its own revocation."""
    if c.actor.scope < Scope.OWNER:
        raise forbidden("Only an owner can invite people.", "Ask an owner.")
    if present := c.value(str, _MEMBER, email=args.email):
        raise invalid("email", f"{present} is already in this workspace.", "Change their role instead.")
    c.defer("DELETE FROM invitations WHERE workspace_id = %(ws)s AND lower(email) = lower(%(email)s)", email=args.email)
    invitation = c.insert(
        Invitation,
        id=new_id("inv"),
        workspace_id=c.workspace.id,
        role=args.role,
        email=args.email,
        invited_by=str(c.actor.member_id),
        expires_at=c.now + GOOD_FOR[Purpose.JOIN],
    )
    link = issue_for_invitation(c, invitation)
    c.event(EventType.INVITED, role=args.role)
    return NewInvitation(link, f"{link}?proof={_proof(invitation.id, args.email)}", c.actor.name, c.workspace.name)


def _proof(invitation_id: str, email: str | None) -> str:
    """Shows that the link came by mail. Without it, an inviter could open an account under anyone's address."""
    return signed(f"invited:{invitation_id}:{(email or '').lower()}")


def open_invitations(r: Reading) -> list[Invitation]:
    return r.all(
        Invitation, "SELECT * FROM invitations WHERE workspace_id = %(ws)s AND expires_at > %(now)s ORDER BY expires_at"
    )


@operation(Scope.OWNER, "POST /invitations/{id}/withdraw", tool=False)
def withdraw_invitation(c: Change, args: InvitationId) -> Reply:
    """Stop an invitation's link from working."""
    role = c.value(str, "SELECT role FROM invitations WHERE id = %(id)s AND workspace_id = %(ws)s", id=args.id)
    if role is None:
        raise not_found("id", "There is no such invitation.", "It may have been accepted.")
    c.defer("DELETE FROM invitations WHERE id = %(id)s", id=args.id)
    c.event(EventType.UNINVITED, role=role)
    return {"id": args.id}


@dataclass(frozen=True, slots=True)
class NamedInvitation:
    id: str
    workspace_id: int
    role: Role
    email: str | None
    workspace: str
    inviter: str


def find_invitation(secret: str) -> NamedInvitation:
    link = find_link(Purpose.JOIN, secret)
    with database() as sql:
        found = sql.one(
            NamedInvitation,
            """SELECT i.*, w.name AS workspace, a.name AS inviter FROM invitations i
               JOIN workspaces w ON w.id = i.workspace_id JOIN actors a ON a.id = i.invited_by WHERE i.id = %(id)s""",
            id=link.invitation_id,
        )
    if found is None:
        raise dead_link()
    return found


def accept(secret: str, who: str | Newcomer, proof: str = "") -> tuple[str, int]:
    """Join as the person with this id, or as a new one. Returns the person and the workspace."""
    invitation = find_invitation(secret)
    with database() as sql:
        _TRIES.take(sql, invitation.id)
    password_hash = hash_password(who.password) if isinstance(who, Newcomer) else ""
    with change(Caller(invitation.workspace_id)) as c:
        spend_with_workspace(c, Purpose.JOIN, secret)
        if isinstance(who, Newcomer):
            proven = hmac.compare_digest(proof.encode(), _proof(invitation.id, who.email).encode())
            person = register(c, who, password_hash, unproven=not proven)
        else:
            person = load_person(who)
        if c.value(str, _MEMBER, email=person.email):
            raise invalid("link", "You are already in this workspace.", "Pass the link to the person it is for.")
        c.defer("DELETE FROM invitations WHERE id = %(id)s", id=invitation.id)
        add_member(c, person, invitation.role, invited_by=invitation.inviter)
    return person.id, invitation.workspace_id
