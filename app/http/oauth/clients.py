"""Clients register themselves. Nothing that they say about themselves is verified."""

import hmac
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from authlib.oauth2.rfc6749 import ClientMixin, JsonRequest
from authlib.oauth2.rfc7591 import ClientRegistrationEndpoint, InvalidClientMetadataError, InvalidRedirectURIError
from pydantic import BaseModel, Field, ValidationError

from app.accounts.grants import SCOPES
from app.accounts.throttle import Limit
from app.core.ids import hashed
from app.db.orm import orm_session
from app.db.sql import database
from app.db.tables.base import Json
from app.db.tables.oauth import Registration
from app.http.oauth import addresses
from app.http.pages import visitor

AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"]
GRANT_TYPES = ["authorization_code", "refresh_token"]
# Clients ask for these out of habit. They add nothing.
HARMLESS_SCOPES = ("offline_access", "openid", "profile", "email")
_REGISTRATIONS = Limit("client registrations from this address", 60, timedelta(minutes=10))


@dataclass(frozen=True)
class Client(ClientMixin):
    row: Registration

    def get_client_id(self) -> str:
        return self.row.id

    def get_default_redirect_uri(self) -> str | None:
        return self.row.redirect_uris[0] if len(self.row.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        """The widest that it asked for. It is only what the consent page suggests."""
        return max(set(SCOPES) & set((scope or "").split()), key=SCOPES.index, default="full")

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return any(addresses.matches(registered, redirect_uri) for registered in self.row.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return hmac.compare_digest(self.row.secret_hash or b"", hashed(client_secret))

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method == "none") == (self.row.secret_hash is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in GRANT_TYPES


def find_client(client_id: str) -> Client | None:
    if not ((client_id.isascii() and client_id.isalnum()) or addresses.document_host(client_id)):
        return None
    with orm_session() as session:
        row = session.get(Registration, client_id)
    return Client(row) if row else None


class Claims(BaseModel):
    """Whatever else a client sends is dropped."""

    redirect_uris: list[Annotated[str, Field(max_length=500)]] = Field(min_length=1, max_length=10)
    client_name: str | None = Field(None, max_length=1000)
    token_endpoint_auth_method: str | None = None
    scope: str | None = Field(None, max_length=1000)

    @property
    def shown_name(self) -> str:
        """Control and direction characters could disguise the name on the consent page."""
        printable = "".join(filter(str.isprintable, " ".join((self.client_name or "").split())))
        return printable[:70].strip() or "MCP client"


class Register(ClientRegistrationEndpoint[Client]):
    def authenticate_token(self, request: JsonRequest) -> bool:
        """Anyone may register: it grants nothing."""
        with database() as sql:
            return bool(_REGISTRATIONS.take(sql, visitor.address()))

    def extract_client_metadata(self, request: JsonRequest) -> Json:
        try:
            claims = Claims.model_validate(request.payload.data)
        except ValidationError as error:
            first = error.errors()[0]
            raise InvalidClientMetadataError(f"{(*first['loc'], 'body')[0]}: {first['msg']}.") from None
        if not all(map(addresses.may_register, claims.redirect_uris)):
            raise InvalidRedirectURIError("Each of redirect_uris must be HTTPS, loopback or an app's own scheme.")
        method = claims.token_endpoint_auth_method or "client_secret_basic"
        scopes = [scope for scope in (claims.scope or "").split() if scope in SCOPES + HARMLESS_SCOPES]
        return {
            "client_name": claims.shown_name,
            "redirect_uris": claims.redirect_uris,
            "token_endpoint_auth_method": method if method in AUTH_METHODS else "none",
            "grant_types": GRANT_TYPES,
            "response_types": ["code"],
            "scope": " ".join(dict.fromkeys([*SCOPES, *scopes])),
        }

    def save_client(self, client_info: Json, client_metadata: Json, request: JsonRequest) -> Client:
        secret = client_info.get("client_secret")
        row = Registration(
            id=client_info["client_id"],
            secret_hash=hashed(secret) if secret else None,
            name=client_metadata["client_name"],
            redirect_uris=client_metadata["redirect_uris"],
        )
        with orm_session() as session:
            session.add(row)
        return Client(row)
