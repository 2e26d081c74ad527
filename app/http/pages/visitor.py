"""The signed-in person of a request. A visitor who is not signed in is sent to the sign-in page."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from ipaddress import IPv6Address, IPv6Network
from urllib.parse import urlencode

from flask import Blueprint, Flask, Response, abort, after_this_request, g, redirect, request, session
from flask.sessions import SecureCookieSessionInterface, SessionMixin
from flask_wtf.csrf import generate_csrf

from app.accounts import devices
from app.accounts.devices import Proof, Visit
from app.core.actors import Caller
from app.core.ids import hashed
from app.db.secrets import signing_key
from app.http.bearer import hung_up, origin_of
from app.http.pages import port_keys, resends
from app.http.pages.workspace_choice import in_addressed_workspace
from app.http.pages.workspace_prefix import prefixed, short_address

routes = Blueprint("visitor", __name__)

COOKIE_LIFE = timedelta(days=400)  # The most that browsers allow. The server signs out idle devices sooner.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def cookie_name(host: str) -> str:
    """Each installation has its own. On localhost, the port is added."""
    return f"dibs_{hashed(signing_key().hex()).hex()[:8]}{port_keys.port_suffix(host)}"


class FormSessions(SecureCookieSessionInterface):
    """The cookie that holds the CSRF token and flashed messages. It lasts as long as a restored tab might."""

    def get_cookie_name(self, app: Flask) -> str:
        return f"{cookie_name(request.host)}_forms"

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def get_cookie_samesite(self, app: Flask) -> str:
        return "Lax"

    def get_expiration_time(self, app: Flask, session: SessionMixin) -> datetime:
        return datetime.now(UTC) + COOKIE_LIFE


def signed_in() -> Visit | None:
    if "visit" not in g:
        secret = _usable_secret()
        g.visit = devices.visit_of(secret) if secret else None
        if secret and g.visit and g.visit.returning:
            _set_cookie(secret)
        if g.visit and g.visit.moved and not request.script_root:
            _void_open_forms()
    found: Visit | None = g.visit
    return found


def _usable_secret() -> str | None:
    """The cookie, unless it came without its key, as it does from any other server on this host that was sent it."""
    secret = _secret()
    if not secret or port_keys.has_key(secret):
        return secret
    if request.method not in ("GET", "HEAD") or port_keys.sent_pass() == "":
        return None
    if not port_keys.has_pass(secret):
        abort(port_keys.ask_for_pass())
    return secret


@routes.get("/port-pass")
def port_pass() -> Response:
    secret = _secret()
    response = Response(mimetype="text/plain", headers={"Cache-Control": "no-store"})
    if secret and port_keys.has_key(secret):
        response.set_data(port_keys.new_pass(secret))
    elif "X-Dibs-Port-Key" in request.headers:
        _drop_cookie(response)  # A browser whose storage was cleared has to sign in again.
    return response


def image_address(path: str) -> str:
    """For an `img`, from a short path."""
    secret = _secret()
    return prefixed(path) + (f"?port_pass={port_keys.image_pass(secret, path)}" if secret else "")


def visit() -> Visit:
    """The device and its person, in the workspace that the address names or else the one last used, if any."""
    if "placed_visit" not in g:
        if not (found := signed_in()):
            abort(redirect(sign_in_page(prefixed(short_address()) if request.method == "GET" else "/")))
        g.placed_visit = in_addressed_workspace(found)
    placed: Visit = g.placed_visit
    return placed


def sign_in_page(then: str) -> str:
    return "/sign-in" if then == "/" else "/sign-in?" + urlencode({"next": then})


def caller() -> Caller:
    """Pass it to `dispatch.call`, `reading` or `change`."""
    if "caller" not in g:
        found = visit()
        if found.workspace_id is None or (found.moved and request.method == "POST"):
            abort(redirect("/workspaces"))
        g.caller = Caller(
            found.workspace_id, found.member_id, origin=origin_of(request), hung_up=partial(hung_up, request.environ)
        )
    known: Caller = g.caller
    return known


def sign_in(person_id: str, workspace_id: int | None = None, proof: Proof | None = None) -> None:
    """Sign this browser in, in place of whoever it was. Follow it with a redirect."""
    secret = devices.sign_in(person_id, workspace_id, request.user_agent.string, proof, port_keys.seal())
    _end_visit()
    _set_cookie(secret)


def sign_out() -> bool:
    """False, with nothing done, for a request that has the cookie but not its key."""
    if _secret() and not _usable_secret():
        return False
    _end_visit()
    resends.forget_browser()
    after_this_request(_drop_cookie)
    return True


def _end_visit() -> None:
    if found := signed_in():
        devices.sign_out(found.person_id, found.device_id)
    _void_open_forms()


def address() -> str:
    """The client's address, for throttles. IPv6 counts by /64, since one subscriber has all of it."""
    with suppress(ValueError):
        peer = IPv6Address(request.remote_addr)
        return str(peer.ipv4_mapped or IPv6Network((int(peer), 64), strict=False))
    return request.remote_addr or ""


def next_page() -> str:
    """Where the visitor was going, if that is on this site."""
    wanted = request.values.get("next", "")
    return wanted if _OWN_PATH.fullmatch(wanted) else "/"


def _void_open_forms() -> None:
    """What was typed in another tab must not be sent as the next person, nor to a workspace that it was not for."""
    session.pop("csrf_token", None)
    g.pop("csrf_token", None)
    generate_csrf()  # Left to the next page and the service worker, each would make its own and void the other's.


def _secret() -> str | None:
    return request.cookies.get(cookie_name(request.host))


def _drop_cookie(response: Response) -> Response:
    response.delete_cookie(cookie_name(request.host))
    return response


def _set_cookie(secret: str) -> None:
    @after_this_request
    def attach(response: Response) -> Response:
        name = cookie_name(request.host)
        # Safari refuses a Secure cookie on localhost.
        response.set_cookie(name, secret, COOKIE_LIFE, secure=request.is_secure, httponly=True, samesite="Lax")
        return response
