"""Who is at the browser. Pages ask here, and are sent to sign in if it is nobody."""

from functools import partial
from urllib.parse import urlencode

from flask import abort, g, redirect, request

from app.accounts.devices import member_behind
from app.actors import Actor, Caller
from app.bearer import hung_up, origin_of
from app.ids import hashed
from app.rules.change import identify
from app.store.secrets import signing_key


def cookie_name() -> str:
    """Cookies ignore ports, so each installation has its own name."""
    return f"dibs_{hashed(signing_key().hex()).hex()[:8]}"


def caller() -> Caller:
    """Pass it to `dispatch.call`, `reading` or `change`."""
    if "caller" not in g:
        member = member_behind(request.cookies.get(cookie_name(), ""))
        if member is None:
            abort(redirect("/sign-in?" + urlencode({"next": request.full_path.rstrip("?")})))
        g.caller = Caller(*member, origin=origin_of(request), hung_up=partial(hung_up, request.environ))
    signed_in: Caller = g.caller
    return signed_in


def actor() -> Actor:
    if "actor" not in g:
        g.actor = identify(caller())
    found: Actor = g.actor
    return found
