"""The People page: roles, invitations, removing and leaving."""

from flask import Blueprint, redirect, render_template
from flask.typing import ResponseReturnValue

from app.accounts import invitations, members
from app.change import change
from app.core.actors import Scope
from app.core.settings import settings
from app.db.words import fold
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import uncached
from app.http.pages.accounts.invitation_mail import mail_invitation
from app.http.pages.outcomes import back, onward
from app.http.pages.saving import is_resend, posted, save, sent
from app.http.pages.shell import page_reading
from app.inbox.rules.cap import Cap

HERE = "/settings/people"
routes = Blueprint("people", __name__, url_prefix=HERE)


@routes.get("")
def show() -> str:
    with page_reading() as r:
        people, cap = sorted(members.members(r), key=lambda person: fold(person["name"])), Cap(r).limit
        invited = invitations.open_invitations(r) if r.actor.scope is Scope.OWNER else []
    return render_template(
        "accounts/people.html", people=people, invited=invited, cap=cap, mail=bool(settings().smtp_url)
    )


@routes.post("/invitations")
def invite() -> ResponseReturnValue:
    with change(visitor.caller()) as c:
        if is_resend(c):
            return onward(HERE, "That invitation was made already, and its link is shown once.")
        args = invitations.Invite.parse(posted())
        invitation = invitations.invite(c, args)
    mail_to = args.email if settings().smtp_url else None
    problem = mail_invitation(invitation, mail_to) if mail_to else None
    shown = {"link": invitation.link, "email": args.email, "role": args.role, "public": settings().url}
    return uncached(render_template("accounts/invited.html", **shown, mailed=mail_to and not problem, problem=problem))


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
