"""Static files, compressed once and cached for good under an address that changes with their content."""

import gzip
import hashlib
import mimetypes
from functools import cache
from pathlib import Path

from flask import Blueprint, Response, abort, request

STATIC = Path(__file__).parents[2] / "static"
SERVED = {".css", ".js", ".svg", ".png"}

blueprint = Blueprint("assets", __name__)


@cache
def files() -> dict[str, bytes]:
    paths = sorted(path for path in STATIC.rglob("*") if path.suffix in SERVED)
    return {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}


@cache
def version() -> str:
    """One digest for all files, so that a module's relative imports are versioned with it."""
    return hashlib.sha256(b"".join(files().values())).hexdigest()[:10]


def asset(name: str) -> str:
    return f"/assets/{version()}/{name}"


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(files()[name], mtime=0)


@blueprint.get("/assets/<digest>/<path:name>")
def serve(digest: str, name: str) -> Response:
    if name not in files():
        abort(404)
    response = Response(files()[name], mimetype=mimetypes.guess_type(name)[0])
    if request.accept_encodings["gzip"]:
        response.set_data(_compressed(name))
        response.content_encoding = "gzip"
    response.vary.add("Accept-Encoding")
    # During an upgrade an old replica may be asked for the new address: that answer must not be kept.
    lasting = digest == version()
    response.headers["Cache-Control"] = "public, max-age=31536000, immutable" if lasting else "no-store"
    return response
