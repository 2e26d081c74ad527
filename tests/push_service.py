"""A stand-in push service. It checks each message's VAPID token, and decrypts it as the browser would."""

import json
import os
import re
import secrets
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from email.message import Message

import http_ece
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from app.core.ids import hashed
from app.db.sql import database
from app.notify.push import subscriptions
from app.notify.push.service import public_key


def encoded(raw):
    return urlsafe_b64encode(raw).decode().rstrip("=")


@dataclass
class Push:
    data: bytes
    headers: Message
    claims: dict

    @property
    def payload(self):
        return json.loads(self.data)


class Browser:
    def __init__(self, endpoint):
        self.endpoint, self.path = endpoint, f"/push/{secrets.token_hex(8)}"
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        point = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        self.subscription = {
            "endpoint": endpoint.page(self.path, status=201),
            "expirationTime": None,
            "keys": {"p256dh": encoded(point), "auth": encoded(self._auth)},
        }

    def subscribe(self, member):
        """As the browser that has the member's `cookies`."""
        with database() as sql:
            self.device_id = sql.value(str, "SELECT id FROM devices WHERE hash = %(hash)s", hash=hashed(member.secret))
        subscriptions.subscribe(self.device_id, self.subscription)
        return self

    def answer(self, status, body="", **headers):
        """The service's answer to the next push."""
        self.endpoint.answer(self.path, status, body, **headers)

    def next(self, seconds=30):
        return self._open(self.endpoint.next(self.path, seconds))

    def drain(self):
        """The payloads that have arrived."""
        return [self._open(request).payload for request in self.endpoint.drain(self.path)]

    def _open(self, request):
        token, key = re.fullmatch(r"vapid t=([^,]+), k=(.+)", request.headers["Authorization"]).groups()
        assert key == public_key()
        signer = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), urlsafe_b64decode(key + "=="))
        claims = jwt.decode(token, signer, ["ES256"], audience=self.endpoint.url, options={"require": ["exp", "sub"]})
        assert claims["exp"] <= time.time() + 24 * 3600
        assert request.headers["Content-Encoding"] == "aes128gcm"
        assert len(request.body) <= 4096
        data = http_ece.decrypt(request.body, private_key=self._key, auth_secret=self._auth, version="aes128gcm")
        return Push(data, request.headers, claims)


@dataclass
class PushService:
    endpoint: object

    def browser(self):
        return Browser(self.endpoint)


@pytest.fixture
def push_service(endpoint):
    yield PushService(endpoint)
    # A later test's worker must not push to a port that is no longer this service's.
    with database() as sql:
        sql.run("DELETE FROM push_subscriptions WHERE starts_with(endpoint, %(url)s)", url=f"{endpoint.url}/")
