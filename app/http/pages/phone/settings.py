"""Settings for getting Dibs onto a phone: whether one can reach it, pairing, and push."""

from datetime import timedelta
from urllib.parse import urlsplit

import segno
from flask import Blueprint, Response, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts import pairing
from app.accounts.devices import devices_of
from app.accounts.throttle import Limit
from app.change import change
from app.core.settings import settings
from app.http.gate import is_loopback
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import uncached
from app.http.pages.outcomes import back
from app.http.pages.saving import is_resend
from app.notify.push import subscriptions
from app.notify.push.service import public_key
from app.notify.status import delay

routes = Blueprint("phone", __name__, url_prefix="/settings/phone")

# Each holds a thread while it posts to an address of the person's choosing.
TEST_PUSHES = Limit("test notifications", 20, timedelta(minutes=10))


def reach() -> str:
    """How a phone gets here: "none", "plain" (HTTP, so no push) or "secure"."""
    address = urlsplit(settings().base_url)
    return "none" if is_loopback(address.netloc) else "secure" if address.scheme == "https" else "plain"


@routes.get("")
def show(**outcome: object) -> Response:
    visit = visitor.visit()
    pushed_to = {row.device_id: row for row in subscriptions.of_person(visit.person_id)}
    devices = [device for device in devices_of(visit.person_id) if device.id in pushed_to]
    page = render_template(
        "phone/phone.html",
        reach=reach(),
        address=settings().base_url,
        arrived_there=request.host_url.rstrip("/") == settings().base_url,
        port=settings().port,
        public_key=public_key(),
        this_device=visit.device_id,
        devices=devices,
        pushed_to=pushed_to,
        delay=delay(),
        **outcome,
    )
    return uncached(page)


@routes.post("")
def act() -> ResponseReturnValue:
    """A pairing code or a test's result is shown once, so this renders the page instead of redirecting."""
    visit = visitor.visit()
    if request.form.get("do") == "test":
        with change(visitor.caller()) as c:
            if is_resend(c):
                return back("That test was sent already.", "/settings/phone")
            TEST_PUSHES.take(c, visit.person_id)
        return show(tested=subscriptions.send_test(visit.person_id))
    code = pairing.new_code(visit)
    qr = segno.make_qr(f"{settings().base_url}/pair?code={code}").svg_data_uri(light="#fff", omitsize=True)
    return show(code=code, qr=qr, good_for=pairing.GOOD_FOR)


@routes.get("/code")
def code_state() -> Response:
    state = pairing.code_state(visitor.visit())
    return jsonify(live=bool(state and state.live), spentBy=state and state.spent_by)


@routes.post("/push")
def subscribe() -> ResponseReturnValue:
    form = request.form
    keys = {name: form.get(name) for name in ("p256dh", "auth")}
    subscriptions.subscribe(visitor.visit().device_id, {"endpoint": form.get("endpoint"), "keys": keys})
    return back("Notifications are on for this device.", "/settings/phone")


@routes.post("/push/off")
def unsubscribe() -> ResponseReturnValue:
    subscriptions.unsubscribe(visitor.visit().device_id)
    return back("Notifications are off for this device.", "/settings/phone")
