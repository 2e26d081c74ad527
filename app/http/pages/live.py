"""Telling open pages that their workspace changed. They then fetch themselves again."""

from collections.abc import Iterator

from flask import Blueprint, Response

from app.accounts.devices import is_signed_in
from app.change import reading
from app.core.actors import Caller
from app.core.refusals import Refusal
from app.core.replies import Reply, to_json
from app.db.watchers import watching
from app.http.pages import visitor
from app.inbox.rules.cap import Cap

routes = Blueprint("live", __name__)

KEEP_ALIVE_SECONDS = 15
# A page refreshes no faster than this anyway, and a busy workspace changes far more often.
_LOOK_COST = 0.25


def _news(caller: Caller) -> Reply:
    with reading(caller) as r:
        return {"cursor": r.workspace.last_event, "inbox": Cap(r).badge, "now": r.now}


@routes.get("/live/poll")
def poll() -> Response:
    return Response(
        to_json(_news(visitor.caller())), mimetype="application/json", headers={"Cache-Control": "no-store"}
    )


@routes.get("/live")
def stream() -> Response:
    headers = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}
    messages = _messages(visitor.caller(), visitor.visit().device_id)
    return Response(messages, mimetype="text/event-stream", headers=headers)


def _messages(caller: Caller, device_id: str) -> Iterator[bytes]:
    """Ending the stream makes the page poll, which is also how it learns that it was signed out."""
    with watching(caller.workspace_id, cost=_LOOK_COST) as watcher:
        changed = True
        while not (watcher.must_stop or caller.hung_up()):
            try:
                if not is_signed_in(device_id):
                    return
                yield b"data: %b\n\n" % to_json(_news(caller)) if changed else b":\n\n"
            except Refusal:
                return
            changed = watcher.wait(KEEP_ALIVE_SECONDS)
