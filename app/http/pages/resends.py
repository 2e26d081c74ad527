"""A form that is sent again, by a second press or after a lost reply, gets the reply of its first sending.

That reply may hold a sign-in or a token that is shown once. So it is kept encrypted, under a key that is worked out
from the request and the browser's cookie, and that the server does not keep.
"""

import hmac
import secrets
import time
from base64 import urlsafe_b64encode
from contextlib import suppress
from datetime import timedelta
from urllib.parse import urlsplit

from cryptography.fernet import Fernet
from flask import Flask, Response, g, request, session
from flask.sessions import session_json_serializer

from app.core.ids import hashed
from app.core.refusals import Refusal
from app.db.secrets import signing_key
from app.db.sql import database

KEPT_FOR = timedelta(minutes=10)
# After this long, the server that took the first sending is presumed to have died.
_ABANDONED_AFTER = timedelta(seconds=45)
_LOOK_SECONDS = 0.1
_CLAIM = """INSERT INTO form_replies AS f (hash, expires_at) VALUES (%(hash)s, dibs_now() + %(life)s)
    ON CONFLICT (hash) DO UPDATE SET encrypted = NULL, expires_at = excluded.expires_at WHERE f.expires_at < dibs_now()
    RETURNING true"""
_KEEP = "UPDATE form_replies SET encrypted = %(reply)s, expires_at = dibs_now() + %(life)s WHERE hash = %(hash)s"


def install(site: Flask) -> None:
    """Call it after everything else is registered, so that it sees each request first and each reply unaltered."""
    site.jinja_env.globals.update(form_key=_new_form_key)
    # It runs before the CSRF check too, since a sign-in voids the token that its own resend carries.
    site.before_request_funcs.setdefault(None, []).insert(0, _repeat_first_reply)
    site.after_request(_keep_reply)


def forget_browser() -> None:
    """After a sign-out, nobody at this browser can ask for an earlier reply."""
    session.pop("browser", None)


def _new_form_key() -> str:
    session.setdefault("browser", secrets.token_hex(16))
    return secrets.token_hex(8)


def _key_of_request() -> bytes | None:
    is_form = request.method == "POST" and request.mimetype == "application/x-www-form-urlencoded"
    if not (is_form and "browser" in session and request.form.get("form_key")):
        return None
    contents = sorted(pair for pair in request.form.lists() if pair[0] != "csrf_token")
    sent = [session["browser"], request.script_root, request.full_path, request.headers.get("X-Dibs-Page"), contents]
    return hmac.digest(signing_key(), ascii(sent).encode(), "sha256")


def _repeat_first_reply() -> Response | None:
    if not (key := _key_of_request()):
        return None
    row = hashed(key.hex())
    while True:
        with database() as sql:
            if sql.value(bool, _CLAIM, hash=row, life=_ABANDONED_AFTER):
                g.resend_key = key
                return None
            kept = sql.value(bytes, "SELECT encrypted FROM form_replies WHERE hash = %(hash)s", hash=row)
        if kept:
            body, status, headers, cookie = session_json_serializer.loads(_cipher(key).decrypt(kept).decode())
            session.clear()
            session.update(cookie)
            return Response(body, status, headers)
        time.sleep(_LOOK_SECONDS)


def _keep_reply(response: Response) -> Response:
    if not (key := g.pop("resend_key", None)):
        return response
    row = hashed(key.hex())
    # The form has been carried out, so failing to keep its reply must not hide that.
    with suppress(Refusal), database() as sql:
        if _was_carried_out(response):
            reply = [response.get_data(), response.status_code, list(response.headers), dict(session)]
            encrypted = _cipher(key).encrypt(session_json_serializer.dumps(reply).encode())
            sql.run(_KEEP, hash=row, reply=encrypted, life=KEPT_FOR)
        else:
            sql.run("DELETE FROM form_replies WHERE hash = %(hash)s", hash=row)
    return response


def _was_carried_out(response: Response) -> bool:
    """Being sent to sign in, or to choose a workspace, is a refusal too."""
    return response.status_code < 400 and urlsplit(response.location or "").path not in ("/sign-in", "/workspaces")


def _cipher(key: bytes) -> Fernet:
    return Fernet(urlsafe_b64encode(key))
