"""A person's own settings: name, address, password and devices."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from app.accounts import devices, profile
from app.accounts.people import load_person
from app.db.orm import orm_session
from app.http.pages import visitor
from app.http.pages.outcomes import back
from app.http.pages.saving import posted

HERE = "/settings/account"
routes = Blueprint("account", __name__, url_prefix=HERE)


@routes.get("")
def show() -> str:
    visit = visitor.visit()
    person = load_person(visit.person_id)
    theirs = devices.devices_of(visit.person_id)
    return render_template("accounts/account.html", person=person, devices=theirs, this_device=visit.device_id)


@routes.post("/name")
def rename() -> ResponseReturnValue:
    profile.rename(visitor.visit(), profile.NewName.parse(posted()))
    return back("Name saved.", HERE)


@routes.post("/email")
def change_email() -> ResponseReturnValue:
    profile.change_email(visitor.visit(), profile.NewEmail.parse(posted()), visitor.address())
    return back("Address saved.", HERE)


@routes.post("/password")
def change_password() -> ResponseReturnValue:
    profile.change_password(visitor.visit(), profile.PasswordChange.parse(posted()), visitor.address())
    return back("Password saved. Your other devices are signed out.", HERE)


@routes.post("/devices/sign-out")
def sign_out_others() -> ResponseReturnValue:
    visit = visitor.visit()
    with orm_session() as session:
        devices.sign_out_others(session, visit.person_id, visit.device_id)
    return back("Your other devices are signed out.", HERE)


@routes.post("/devices/<device_id>/sign-out")
def sign_out_device(device_id: str) -> ResponseReturnValue:
    devices.sign_out(visitor.visit().person_id, device_id)
    return back("Signed out.", HERE)
