"""The search page, and the palette's matches."""

import re

from flask import Blueprint, Response, jsonify, render_template, request
from markupsafe import Markup

from app.core.replies import Reply
from app.dispatch import call
from app.http.pages import visitor

routes = Blueprint("search", __name__, url_prefix="/search")

ROWS = 30
_SUGGESTIONS = 7
_LONGEST = 200


def _found(**more: object) -> tuple[str, Reply]:
    caller, query = visitor.caller(), request.args.get("q", "")[:_LONGEST].strip()
    return query, call(caller, "search", {"query": query, **more}) if query else {"results": []}


@routes.get("")
def page() -> str:
    query, found = _found(limit=ROWS, cursor=request.args.get("cursor"))
    return render_template("search/search.html", query=query, found=found)


@routes.get("/suggest")
def suggest() -> Response:
    return jsonify(results=_found(limit=_SUGGESTIONS)[1]["results"])


@routes.app_template_filter()
def marked(text: str, query: str) -> Markup:
    """The text, with the query's words highlighted."""
    words = sorted(re.findall(r"\w{2,}", query), key=len, reverse=True)
    parts = re.split(f"({'|'.join(words)})", text, flags=re.IGNORECASE) if words else [text]
    return Markup().join(Markup("<mark>{}</mark>").format(part) if at % 2 else part for at, part in enumerate(parts))
