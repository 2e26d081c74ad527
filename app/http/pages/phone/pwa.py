"""What makes Dibs an installable app, and what its service worker asks of the server."""

import json
from dataclasses import replace

from flask import Blueprint, Response, jsonify, render_template, request
from flask_wtf.csrf import generate_csrf

from app.accounts.workspaces import memberships
from app.change import reading
from app.core.refusals import Refusal, not_found
from app.db.sql import database
from app.dispatch import call
from app.http.pages import assets, visitor
from app.http.pages.assets import asset
from app.inbox.rules.cap import Cap
from app.notify.push import repair, subscriptions

routes = Blueprint("pwa", __name__)

PAPER = "#faf7f2"


@routes.get("/manifest.webmanifest")
def manifest() -> Response:
    def icon(name: str, size: int, purpose: str) -> dict[str, str]:
        return {"src": asset(f"icons/{name}.png"), "sizes": f"{size}x{size}", "type": "image/png", "purpose": purpose}

    response = jsonify(
        id="/",
        name="Dibs",
        short_name="Dibs",
        description="Answer your agents and review their work.",
        start_url="/inbox",
        scope="/",
        display="standalone",
        background_color=PAPER,
        theme_color=PAPER,
        icons=[icon("icon-192", 192, "any"), icon("icon-512", 512, "any"), icon("maskable-512", 512, "maskable")],
        shortcuts=[{"name": "New task", "url": "/inbox#new-task"}, {"name": "Board", "url": "/board"}],
    )
    response.mimetype = "application/manifest+json"
    return response


@routes.get("/sw.js")
def service_worker() -> Response:
    """Served from the root, to control every page. It changes with the assets, which makes browsers update it."""
    # No diff can be loaded offline, so the highlighter is left out.
    offline = [
        name for name in assets.files() if name.endswith((".css", ".js", "/icon.svg")) and "/highlightjs/" not in name
    ]
    script = f"""const ASSETS = {json.dumps(asset(""))};
        const FILES = {json.dumps(offline)};
        importScripts(`${{ASSETS}}js/worker/offline.js`, `${{ASSETS}}js/worker/push.js`);"""
    return Response(script, mimetype="text/javascript")


@routes.get("/offline")
def offline() -> str:
    return render_template("phone/offline.html")


@routes.get("/sw/token")
def token() -> Response:
    """The service worker has no page to take a form's token from."""
    visitor.visit()
    return jsonify(token=generate_csrf())


@routes.post("/sw/answer")
def answer_from_push() -> tuple[Response, int]:
    """A notification's button. The form names the workspace, since pushes are about any of them."""
    workspace_id = request.form.get("workspace", type=int)
    with database() as sql:
        theirs = {member.workspace_id: member.id for member in memberships(sql, visitor.visit().person_id)}
    try:
        if workspace_id is None or workspace_id not in theirs:
            raise not_found("workspace", "You are no longer in that workspace.", "Ask an owner for an invitation.")
        caller = replace(visitor.caller(), workspace_id=workspace_id, actor_id=theirs[workspace_id])
        reply = call(caller, "resolve_item", {name: request.form.get(name) for name in ("itemId", "answer")})
    except Refusal as refusal:
        return jsonify(refusal.reply()), refusal.status
    with reading(caller) as r:
        return jsonify(**reply, count=Cap(r).badge), 200


@routes.get("/sw/subscription")
def expected_subscription() -> Response:
    visit = visitor.visit()
    return jsonify(repair.expected_of(visit.person_id, visit.device_id))


@routes.post("/sw/subscription")
def renew_subscription() -> tuple[str, int]:
    """The browser has replaced its subscription."""
    subscriptions.subscribe(visitor.visit().device_id, request.get_json())
    return "", 204
