"""Whether this server is alive, and whether it can serve."""

from flask import Blueprint, Response, request

from app.bearer import json_response, refusal_response
from app.refusals import Refusal
from app.store.sql import database

routes = Blueprint("health", __name__)


@routes.get("/healthz")
def alive() -> Response:
    return json_response('{"ok":true}')


@routes.get("/readyz")
def ready() -> Response:
    """It borrows from the pool that calls use, so it cannot be ready while they hang."""
    try:
        with database() as sql:
            sql.one("SELECT FROM workspaces LIMIT 1")
    except Refusal as refusal:
        return refusal_response(refusal, request)
    return alive()
