"""One message to one browser's push service: RFC 8030, encrypted as RFC 8291 and signed as RFC 8292 say."""

import time
from dataclasses import dataclass
from functools import cache, lru_cache
from types import SimpleNamespace

import orjson
from sqlalchemy import select, update
from sqlalchemy.orm import Session
from urllib3.util import Url
from webpush import WebPush
from webpush.types import WebPushSubscription
from webpush.vapid import VAPID

from app.core.outbound import addresses
from app.core.outbound import client as outbound
from app.core.outbound.addresses import Unreachable
from app.core.replies import Reply
from app.core.settings import settings
from app.db import outbox
from app.db.orm import NOW, orm_session
from app.db.secrets import stored_secret
from app.db.tables.credentials import Device
from app.db.tables.notifications import Subscription
from app.db.tables.workspaces import Person
from app.notify.mail.smtp import public_name

KEEP_SECONDS = 24 * 3600  # For a phone that is asleep or out of reach.
TOKEN_SECONDS = 12 * 3600
ALL_ENDED = (
    "Notifications have stopped on all of your devices. Open Dibs on each, or turn them on under Settings, Phone."
)
_BUSY = (406, 408, 429)  # Windows's service throttles with 406.


@dataclass(frozen=True, slots=True)
class Outcome:
    ok: bool
    detail: str
    worth_retrying: bool = False
    retry_after: float = 0


@cache
def _keys() -> tuple[bytes, bytes, str]:
    def generate() -> str:
        private, public, for_browsers = VAPID.generate_keys()
        return orjson.dumps([private.decode(), public.decode(), for_browsers]).decode()

    private, public, for_browsers = orjson.loads(stored_secret("vapid", generate))
    return private.encode(), public.encode(), for_browsers


def public_key() -> str:
    """The `applicationServerKey` that browsers subscribe with."""
    return _keys()[2]


def encrypt(endpoint: str, p256dh: str, auth: str, data: bytes) -> bytes:
    """Raises `ValueError` for keys that no browser made."""
    to = WebPushSubscription.model_validate({"endpoint": endpoint, "keys": {"p256dh": p256dh, "auth": auth}})
    return bytes(WebPush(*_keys()[:2], subscriber=_contact()).get(data, to).encrypted)


def send(subscription: Subscription, payload: Reply) -> Outcome:
    """Records how it went, and ends a subscription that is gone."""
    gone = False
    try:
        origin = _origin(addresses.parse(subscription.endpoint))
        headers = {
            "Authorization": _authorization(origin, _contact(), int(time.time() // 3600)),
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": str(KEEP_SECONDS),
            "Urgency": "normal" if payload["kind"] == "expired" else "high",
            # No Topic: Android's service throttles messages that have one, and keeps only four for an offline phone.
        }
        body = encrypt(subscription.endpoint, subscription.p256dh, subscription.auth, orjson.dumps(payload))
        response = outbound.request("POST", subscription.endpoint, headers=headers, body=body)
    except Unreachable as error:
        outcome = Outcome(False, str(error), worth_retrying=True)
    else:
        gone = response.status in (404, 410)
        detail = response.describe() + (" The subscription has ended: turn notifications on again." if gone else "")
        busy = response.status in _BUSY or response.status >= 500
        outcome = Outcome(response.ok, detail, busy, response.retry_after)
    # The endpoint is compared because the browser may have subscribed afresh meanwhile.
    unchanged = update(Subscription).filter_by(id=subscription.id, endpoint=subscription.endpoint, ended_at=None)
    record = unchanged.values(problem=None if outcome.ok else outcome.detail, ended_at=NOW if gone else None)
    with orm_session() as session:
        device_id = session.scalar(record.returning(Subscription.device_id))
        if device_id and gone:
            _mail_if_last(session, device_id)
    return outcome


def _mail_if_last(session: Session, device_id: str) -> None:
    """Mail a person whose last subscription has ended, or they would take the silence for an empty Inbox."""
    # Locked, so that of two subscriptions that end at once, the second sees the first.
    owner = select(Person).join(Device).where(Device.id == device_id).with_for_update(of=Person, key_share=True)
    person = session.scalar(owner)
    live = select(Subscription.id).join(Device).where(Subscription.ended_at.is_(None))
    if person and settings().smtp_url and not session.scalar(live.where(Device.person_id == person.id).limit(1)):
        letter = {
            "to": person.email,
            "subject": "Dibs can no longer notify your devices",
            "text": ALL_ENDED,
            "link": f"{settings().base_url}/settings/phone",
            "button": "Open Dibs",
        }
        outbox.add_in_session(session, "mail", letter)


def _origin(url: Url) -> tuple[str, str]:
    usual = addresses.port_of(url) == addresses.port_of(url._replace(port=None))
    return url.scheme or "", (url.host if usual else url.netloc) or ""


@lru_cache(maxsize=64)
def _authorization(origin: tuple[str, str], contact: str, _hour: int) -> str:
    """Apple asks that a token be reused for an hour."""
    # Given the real endpoint, the package would leave its port out of the token's audience.
    endpoint = SimpleNamespace(scheme=origin[0], host=origin[1])
    return str(VAPID(*_keys()[:2]).get_authorization_header(endpoint, contact, TOKEN_SECONDS))


def _contact() -> str:
    """Apple refuses a token whose contact is at a local name."""
    return f"dibs@{public_name() or 'example.com'}"
