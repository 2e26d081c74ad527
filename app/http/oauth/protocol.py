"""The authorization server. Authlib checks each request; `accounts.grants` then acts on it under the lock."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

import flask
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import (
    AuthorizationCodeGrant,
    AuthorizationCodeMixin,
    InvalidGrantError,
    JsonResponse,
    OAuth2Request,
    RefreshTokenGrant,
    TokenMixin,
)
from authlib.oauth2.rfc7009 import RevocationEndpoint
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9207 import IssuerParameter

from app.accounts import grants
from app.accounts.throttle import Limit
from app.change import change
from app.core.actors import Caller
from app.core.ids import hashed
from app.core.mcp_addresses import MCP_PATH
from app.core.refusals import Code, Refusal
from app.core.replies import Reply
from app.db.orm import orm_session
from app.db.sql import database
from app.db.tables.oauth import AuthorizationCode
from app.db.transactions import Change
from app.http.bearer import origin_of
from app.http.oauth.addresses import names_this_server
from app.http.oauth.clients import AUTH_METHODS, Client, Register, find_client

_REFRESHES = Limit("token refreshes", 600, timedelta(minutes=10))
_TOKEN_BY_HASH = """SELECT t.hash, t.actor_id, a.workspace_id, g.client_id FROM {} t
           JOIN oauth_grants g USING (actor_id) JOIN actors a ON a.id = t.actor_id WHERE t.hash = %(hash)s"""


@dataclass(frozen=True)
class Approval:
    """Authlib's "user": who approved, and what they chose."""

    caller: Caller
    consent: grants.Consent


@dataclass(frozen=True)
class _Code(AuthorizationCodeMixin):
    hash: bytes
    workspace_id: int
    member_id: str
    redirect_uri: str | None
    code_challenge: str
    code_challenge_method: str = "S256"

    def get_redirect_uri(self) -> str | None:
        """An OAuth 2.1 client does not repeat it, since PKCE binds the code. One that does must get it right."""
        return self.redirect_uri if flask.request.form.get("redirect_uri") else None


@dataclass(frozen=True)
class _Token(TokenMixin):
    hash: bytes
    actor_id: str
    workspace_id: int
    client_id: str

    def check_client(self, client: Client) -> bool:
        return client.row.id == self.client_id

    def get_scope(self) -> str | None:
        """Scope is the person's choice. A refresh may ask for any, and its reply gives the connection's own."""
        return flask.request.form.get("scope")


def _find_token(table: str, secret: str) -> _Token | None:
    with database() as sql:
        return sql.one(_Token, _TOKEN_BY_HASH.format(table), hash=hashed(secret))


def _check_resource(request: OAuth2Request) -> None:
    origin = origin_of(flask.request)
    if not all(names_this_server(each, origin) for each in request.payload.datalist.get("resource", ()) if each):
        raise OAuth2Error(f"This server gives tokens only for {origin}{MCP_PATH}.", error="invalid_target")


def _token_response(caller: Caller, act: Callable[[Change, bytes], Reply], credential: bytes) -> JsonResponse:
    try:
        with change(caller) as c:
            return JsonResponse(act(c, credential))
    except Refusal as refusal:
        if refusal.code is Code.UNAUTHORIZED:
            raise InvalidGrantError("It has expired, been used or been revoked. Sign in again.") from None
        raise


class _RequireS256(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012

    def is_code_challenge_required(self, request: OAuth2Request) -> bool:
        return True


class _CodeGrant(AuthorizationCodeGrant[Client, Approval | str, _Code]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    def validate_authorization_request_payload(self, redirect_uri: str) -> None:
        super().validate_authorization_request_payload(redirect_uri)
        _check_resource(self.request)

    def save_authorization_code(self, code: str, request: OAuth2Request) -> None:
        with change(request.user.caller) as c:
            grants.record_consent(
                c,
                request.user.consent,
                code,
                client_id=request.client.row.id,
                redirect_uri=request.payload.redirect_uri,
                code_challenge=request.payload.data["code_challenge"],
            )

    def query_authorization_code(self, code: str, client: Client) -> _Code | None:
        """Even a spent one: only a replay that also has the verifier may sign its connection out."""
        with orm_session() as session:
            row = session.get(AuthorizationCode, hashed(code))
        if row is None or row.client_id != client.row.id:
            return None
        return _Code(row.hash, row.workspace_id, row.member_id, row.redirect_uri, row.code_challenge)

    def create_token_response(self) -> JsonResponse:
        _check_resource(self.request)
        code = self.request.authorization_code
        return _token_response(Caller(code.workspace_id, code.member_id), grants.redeem, code.hash)


class _RefreshGrant(RefreshTokenGrant[Client, Approval | str, _Token]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    def authenticate_refresh_token(self, refresh_token: str) -> _Token | None:
        return _find_token("oauth_refresh_tokens", refresh_token)

    def create_token_response(self) -> JsonResponse:
        _check_resource(self.request)
        token = self.request.refresh_token
        with database() as sql:
            _REFRESHES.take(sql, token.actor_id)
        return _token_response(Caller(token.workspace_id, token.actor_id), grants.refresh, token.hash)


class _Revoke(RevocationEndpoint[Client, Approval | str, _Token]):
    def query_token(self, token_string: str, token_type_hint: str) -> _Token | None:
        return _find_token("oauth_refresh_tokens" if token_type_hint == "refresh_token" else "tokens", token_string)

    def revoke_token(self, token: _Token, request: OAuth2Request) -> None:
        with change(Caller(token.workspace_id, token.actor_id)) as c:
            if request.refresh_token:
                grants.sign_out(c, token.actor_id, c.actor.name, "The client signed out.")
            else:
                c.defer("DELETE FROM tokens WHERE hash = %(hash)s", hash=token.hash)


class _Issuer(IssuerParameter):
    def get_issuer(self) -> str:
        return origin_of(flask.request)


# The user is a person's id while the consent page is shown, and an `Approval` once they have answered.
server: AuthorizationServer[Client, Approval | str] = AuthorizationServer(query_client=find_client)
server.register_grant(_CodeGrant, [_RequireS256()])
server.register_grant(_RefreshGrant)
server.register_endpoint(Register)
server.register_endpoint(_Revoke)
server.register_extension(_Issuer())
