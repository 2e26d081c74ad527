"""A run's log. It is not in the operation catalogue, whose replies are cut to suit a model."""

from flask import Blueprint, Response, request

from app.change import reading
from app.core.replies import to_json
from app.http.bearer import caller_of, json_response
from app.logs.reading import ReadLog, read_log

routes = Blueprint("logs", __name__, url_prefix="/api/v1")


@routes.get("/tasks/<task>/log")
def get_log(task: str) -> Response:
    with reading(caller_of(request)) as r:
        reply = read_log(r, ReadLog.parse(request.args.to_dict() | {"id": task}))
    return json_response(to_json({"ok": True, **reply}))
