"""The People page: roles, invitations, removing and leaving."""

from flask import Blueprint, redirect, render_template
from flask.typing import ResponseReturnValue

from app.accounts import invitations, members
from app.change import change
from app.core.actors import Scope
from app.core.settings import settings
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import unstored
from app.http.pages.outcomes import back, onward
from app.http.pages.saving import is_resend, posted, save, sent
from app.http.pages.shell import page_reading
from app.inbox.rules.cap import Cap

HERE = "/settings/people"
routes = Blueprint("people", __name__, url_prefix=HERE)


@routes.get("")
def show() -> str:
    with page_reading() as r:
        people, cap = members.members(r), Cap(r).limit
        invited = invitations.open_invitations(r) if r.actor.scope is Scope.OWNER else []
    return render_template(
        "accounts/people.html", people=people, invited=invited, cap=cap, mail=bool(settings().smtp_url)
    )


@routes.post("/invitations")
def invite() -> ResponseReturnValue:
    with change(visitor.caller()) as c:
        if is_resend(c):
            return onward(HERE, "That invitation was made already, and its link is shown once.")
        invitation = invitations.invite(c, invitations.Invite.parse(posted()))
    return unstored(render_template("accounts/invited.html", **invitation, public=settings().url))


@routes.post("/invitations/<invitation_id>/withdraw")
def withdraw(invitation_id: str) -> ResponseReturnValue:
    save("withdraw_invitation", id=invitation_id)
    return back("Its link no longer works.", HERE)


@routes.post("/<member_id>/role")
def set_role(member_id: str) -> ResponseReturnValue:
    changed = save("set_role", id=member_id, **sent("role"))
    return back(f"{changed['name']} is now {'an' if changed['role'] == 'owner' else 'a'} {changed['role']}.", HERE)


@routes.post("/<member_id>/remove")
def remove(member_id: str) -> ResponseReturnValue:
    removed = save("remove_person", id=member_id)
    return back(f"{removed['name']} was removed.", HERE)


@routes.post("/leave")
def leave() -> ResponseReturnValue:
    with change(visitor.caller()) as c:
        members.leave(c)
    return redirect("/workspaces", 303)
