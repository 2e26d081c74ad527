"""Dismissing the notice that `dibs admin` acted in the person's name."""

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field

from app.core.arguments import Args
from app.http.pages import visitor
from app.http.pages.outcomes import back
from app.http.pages.saving import posted
from app.notify import account_alerts

routes = Blueprint("alerts", __name__)


class Dismissal(Args):
    up_to: int = Field(ge=0, le=10**18)


@routes.post("/settings/account/alerts/dismiss")
def dismiss() -> ResponseReturnValue:
    account_alerts.dismiss(visitor.visit().device_id, Dismissal.parse(posted()).up_to)
    return back()
