"""A patch's diff. It is a file and not JSON, so it is not in the operation catalogue."""

from flask import Blueprint, Response, request

from app.change import reading
from app.http.bearer import caller_of
from app.patches.diffs import ReadDiff, diff_text

routes = Blueprint("diffs", __name__, url_prefix="/api/v1")


@routes.get("/tasks/<task>/diff")
def get_diff(task: str) -> Response:
    with reading(caller_of(request)) as r:
        text = "".join(diff_text(r, ReadDiff.parse(request.args.to_dict() | {"id": task})))
    return Response(text, content_type="text/plain; charset=utf-8", headers={"X-Content-Type-Options": "nosniff"})
