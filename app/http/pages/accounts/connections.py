"""The Connections page. It skips the dispatcher's scope check, because a viewer may manage their own too."""

import json
from base64 import b64encode
from urllib.parse import quote

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts import connections, tokens
from app.change import change
from app.core.replies import Reply
from app.core.settings import settings
from app.http.bearer import origin_of
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import uncached
from app.http.pages.edits import edits
from app.http.pages.outcomes import onward
from app.http.pages.saving import is_resend, posted
from app.http.pages.shell import page_reading

HERE = "/settings/connections"
routes = Blueprint("connections", __name__, url_prefix=HERE)

# Each client's title, and words in the name under which it arrives.
CLIENTS = {
    "claude": ("Claude Code", ("claude",)),
    "codex": ("Codex", ("codex",)),
    "cursor": ("Cursor", ("cursor",)),
    "gemini": ("Gemini CLI", ("gemini",)),
    "vscode": ("VS Code", ("visual studio", "vs code", "vscode")),
    "chatgpt": ("ChatGPT", ("chatgpt", "openai")),
}


@routes.get("")
def show() -> str:
    with page_reading() as r:
        found = connections.connections(r)
    found.sort(key=lambda each: each["createdAt"], reverse=True)
    client = wanted if (wanted := request.args.get("client", "")) in CLIENTS else "claude"
    url = f"{origin_of(request)}/api/mcp"
    return render_template(
        "accounts/connections.html",
        connections=found,
        clients=CLIENTS,
        client=client,
        arrived=next((each for each in found if _is_from(each, client)), None),
        url=url,
        origin=origin_of(request),
        public=settings().url,
        install_link=_install_link(client, url),
    )


def _is_from(connection: Reply, client: str) -> bool:
    called = (connection.get("client") or connection["name"]).lower()
    in_use = connection["signedIn"] and ("client" in connection or "lastCallAt" in connection)
    return bool(connection["mine"] and in_use and any(word in called for word in CLIENTS[client][1]))


def _install_link(client: str, url: str) -> str | None:
    cursor = b64encode(json.dumps({"url": url}).encode()).decode()
    return {
        "cursor": f"cursor://anysphere.cursor-deeplink/mcp/install?name=dibs&config={quote(cursor, safe='')}",
        "vscode": "vscode:mcp/install?" + quote(json.dumps({"name": "dibs", "type": "http", "url": url}), safe=""),
    }.get(client)


@routes.post("/tokens")
def make_token() -> ResponseReturnValue:
    caller = visitor.caller()
    args = tokens.NewToken.parse(posted())
    with change(caller) as c:
        if is_resend(c):
            return onward(HERE, "That token was made already, and is shown once. If it is lost, disconnect it.")
        token = tokens.make_token(c, str(c.actor.member_id), args)
    return uncached(render_template("accounts/token.html", token=token, made=args, origin=origin_of(request)))


@routes.get("/<connection_id>")
def show_one(connection_id: str) -> str:
    with page_reading() as r:
        found = connections.connection(r, connections.ConnectionId.parse({"id": connection_id}).id)
    return render_template("accounts/connection.html", connection=found)


@routes.post("/<connection_id>")
def update(connection_id: str) -> ResponseReturnValue:
    with change(visitor.caller()) as c:
        now = connections.connection(c, connection_id)
        changed = edits({"name": now["name"], "scope": now["scope"], "mayRelay": bool(now.get("mayRelay"))}, "name")
        connections.update_connection(c, connections.UpdateConnection.parse(changed | {"id": connection_id}))
    return onward(f"{HERE}/{connection_id}", "Saved. It applies from the next call.")


@routes.post("/<connection_id>/disconnect")
def disconnect(connection_id: str) -> ResponseReturnValue:
    with change(visitor.caller()) as c:
        gone = connections.disconnect(c, connections.ConnectionId.parse({"id": connection_id}))
    return onward(HERE, f"{gone['name']} was disconnected.")
