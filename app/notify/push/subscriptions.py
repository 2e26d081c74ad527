"""The browsers that take a person's pushes. Each belongs to a signed-in device, and ends with it."""

from base64 import urlsafe_b64decode
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from sqlalchemy import delete, func, select, update

from app.core.arguments import Args, text
from app.core.ids import new_id
from app.core.outbound import addresses
from app.core.refusals import invalid
from app.db.orm import orm_session
from app.db.tables.credentials import Device
from app.db.tables.notifications import Subscription
from app.notify.push import messages, service
from app.notify.push.service import Outcome

OF_PERSON = """SELECT s.* FROM push_subscriptions s JOIN devices d ON d.id = s.device_id
               WHERE d.person_id = %(person)s AND s.ended_at IS NULL ORDER BY s.created_at"""
_AUTH_BYTES = 16
_AGAIN = "Turn notifications off and on again in this browser."


class _Keys(Args):
    p256dh: Annotated[str, text(200)]
    auth: Annotated[str, text(100)]

    model_config = Args.model_config | {"alias_generator": None}


class _Subscription(Args):
    """As a browser's `PushSubscription.toJSON()` gives it."""

    endpoint: Annotated[str, text(2000)]
    keys: _Keys
    expiration_time: float | None = None


def subscribe(device_id: str, given: object) -> None:
    args = _Subscription.parse(given)
    try:
        url = addresses.parse(args.endpoint)
    except addresses.Unreachable as error:
        raise invalid("endpoint", str(error), _AGAIN) from None
    if url.scheme != "https" and not addresses.is_listed(url):
        raise invalid("endpoint", "A push service's address begins with https://.", _AGAIN)
    try:
        service.encrypt(args.endpoint, args.keys.p256dh, args.keys.auth, b"")
        usable = len(urlsafe_b64decode(args.keys.auth + "==")) == _AUTH_BYTES
    except ValueError:
        usable = False
    if not usable:
        raise invalid("keys", "Nothing can be encrypted with the subscription's keys.", _AGAIN)
    sent = {"endpoint": args.endpoint, "p256dh": args.keys.p256dh, "auth": args.keys.auth}
    with orm_session() as session:
        # Two tabs may subscribe at once. The locks make them take turns, for the endpoint and for the device.
        session.execute(select(func.pg_advisory_xact_lock(func.hashtext("push"), func.hashtext(args.endpoint))))
        if session.get(Device, device_id, with_for_update={"key_share": True}) is None:
            return
        # Whoever is signed in at that browser now gets its pushes, and nobody else.
        session.execute(
            delete(Subscription).where(Subscription.endpoint == args.endpoint, Subscription.device_id != device_id)
        )
        known = session.scalar(select(Subscription).filter_by(device_id=device_id))
        if known is None:
            session.add(Subscription(id=new_id("sub"), device_id=device_id, **sent))
        elif known.ended_at or (known.endpoint, known.auth) != (args.endpoint, args.keys.auth):
            session.execute(update(Subscription).filter_by(id=known.id).values(problem=None, ended_at=None, **sent))


def unsubscribe(device_id: str) -> None:
    with orm_session() as session:
        session.execute(delete(Subscription).filter_by(device_id=device_id))


def of_person(person_id: str) -> list[Subscription]:
    live = select(Subscription).join(Device).where(Device.person_id == person_id, Subscription.ended_at.is_(None))
    with orm_session() as session:
        return list(session.scalars(live.order_by(Subscription.created_at)))


def send_test(person_id: str) -> list[Outcome]:
    """At once, whatever the person's choices. It waits for the push services, so call it outside any transaction."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda each: service.send(each, messages.test_message()), of_person(person_id)))
