"""The browsers that take a person's pushes. Each belongs to a signed-in device, and ends with it."""

from base64 import urlsafe_b64decode
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from app.core.arguments import Args, text
from app.core.ids import new_id
from app.core.outbound import addresses
from app.core.refusals import invalid
from app.db.sql import database, transaction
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
    values = {"device": device_id, "endpoint": args.endpoint, "p256dh": args.keys.p256dh, "auth": args.keys.auth}
    with transaction() as sql:
        # Two tabs may subscribe at once, and two unique keys are too many for one ON CONFLICT.
        sql.defer("SELECT pg_advisory_xact_lock(hashtext('push'), hashtext(%(endpoint)s))", **values)
        # Whoever is signed in at that browser now gets its pushes, and nobody else.
        sql.defer("DELETE FROM push_subscriptions WHERE endpoint = %(endpoint)s AND device_id <> %(device)s", **values)
        sql.defer(
            """INSERT INTO push_subscriptions (id, device_id, endpoint, p256dh, auth)
               SELECT %(id)s, id, %(endpoint)s, %(p256dh)s, %(auth)s FROM devices WHERE id = %(device)s
               ON CONFLICT (device_id) DO UPDATE
               SET endpoint = excluded.endpoint, p256dh = excluded.p256dh, auth = excluded.auth, problem = NULL,
                   ended_at = NULL
               WHERE push_subscriptions.endpoint <> excluded.endpoint OR push_subscriptions.auth <> excluded.auth
                   OR push_subscriptions.ended_at IS NOT NULL""",
            id=new_id("sub"),
            **values,
        )


def unsubscribe(device_id: str) -> None:
    with database() as sql:
        sql.run("DELETE FROM push_subscriptions WHERE device_id = %(device)s", {"device": device_id})


def of_person(person_id: str) -> list[Any]:
    """Each row also has `service`, the push service's host."""
    with database() as sql:
        rows = sql.all(OF_PERSON, person=person_id)
    for row in rows:
        row.service = row.endpoint.split("/")[2]
    return rows


def send_test(person_id: str) -> list[Outcome]:
    """At once, whatever the person's choices. It waits for the push services, so call it outside any transaction."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda each: service.send(each, messages.trial()), of_person(person_id)))
