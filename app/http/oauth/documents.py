"""Client ID metadata documents: a client's id is an HTTPS address, at which it describes itself.

A document is fetched only when a signed-in person opens the consent page, and is then kept as a registration.
So nobody else can make the server fetch anything, and tokens are still refreshed while the internet is away.
"""

import re
from datetime import timedelta

from authlib.oauth2.rfc6749 import InvalidClientError
from pydantic import ValidationError
from sqlalchemy.dialects.postgresql import insert

from app.accounts.throttle import Limit
from app.core.outbound import client as outbound
from app.core.outbound.addresses import Unreachable
from app.core.settings import settings
from app.db.orm import NOW, orm_session
from app.db.sql import database
from app.db.tables.oauth import Registration
from app.http.oauth import addresses
from app.http.oauth.clients import Claims

MAX_BYTES = 16 * 1024
_SECONDS = 5
_FETCHES = Limit("client descriptions fetched for you", 30, timedelta(minutes=10))


class UnusableDocument(InvalidClientError):
    error = "invalid_client_metadata"


class _Document(Claims):
    client_id: str
    token_endpoint_auth_methods_supported: list[str] = []  # noqa: RUF012


def register_from_document(client_id: str, person_id: str) -> None:
    """Fetch it afresh, so that an address which the client has withdrawn gets no further code."""
    with database() as sql:
        _FETCHES.take(sql, person_id)
    document = _checked(client_id, _fetched(client_id))
    values = {"name": document.shown_name, "redirect_uris": document.redirect_uris, "created_at": NOW}
    new = insert(Registration).values(id=client_id, **values)
    with orm_session() as session:
        session.execute(new.on_conflict_do_update(index_elements=[Registration.id], set_=values))


def _fetched(client_id: str) -> bytes:
    try:
        response = outbound.request(
            "GET", client_id, headers={"Accept": "application/json"}, seconds=_SECONDS, max_bytes=MAX_BYTES
        )
    except Unreachable as error:
        advertised = settings().advertise_client_documents
        fix = " If this server has no internet, its operator should unset DIBS_ADVERTISE_CLIENT_DOCUMENTS."
        raise _unusable(f"could not be fetched. {error}{fix if advertised else ''}") from None
    if response.status != 200:  # Its body is never shown, since the host may be a private one.
        raise _unusable(f"could not be fetched: its server answered {response.status}.")
    if response.cut:
        raise _unusable(f"is over {MAX_BYTES // 1024} KiB.")
    return response.body


def _checked(client_id: str, body: bytes) -> _Document:
    try:
        document = _Document.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise _unusable(f"has no valid {first['loc'][0]}." if first["loc"] else "is not a JSON object.") from None
    if document.client_id != client_id:
        raise _unusable("has a client_id that is not its own address.")
    if "none" not in (document.token_endpoint_auth_method or "none", *document.token_endpoint_auth_methods_supported):
        raise _unusable("does not offer none as its token_endpoint_auth_method.")
    if not all(map(addresses.may_register, document.redirect_uris)):
        raise _unusable("has one of redirect_uris that is not HTTPS, loopback or an app's own scheme.")
    return document


def _unusable(why: str) -> UnusableDocument:
    # OAuth allows only these characters in a description.
    return UnusableDocument(re.sub(r"[^ !#-\[\]-~]", "?", f"The client's metadata document {why}"))
