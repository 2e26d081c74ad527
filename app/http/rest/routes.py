"""Each operation at its REST route."""

import re
from collections.abc import Mapping
from functools import partial

from flask import Blueprint, Response, request

from app.change import identify
from app.core.catalogue import Operation
from app.core.ids import task_number
from app.core.refusals import invalid
from app.core.replies import fitted
from app.dispatch import OPERATIONS, call
from app.http.bearer import caller_of, decoded, json_response

routes = Blueprint("rest", __name__, url_prefix="/api/v1")


def body_arguments() -> dict[str, object]:
    try:
        body = decoded(request)
    except ValueError as error:
        raise invalid("body", f"The body is not JSON: {error}.", "Send one JSON object.") from None
    if not isinstance(body, dict):
        raise invalid("body", "The body is not a JSON object.", "Send one JSON object.")
    return body


def with_header_key(arguments: Mapping[str, object]) -> dict[str, object]:
    key = request.headers.get("Idempotency-Key")
    return {"idempotencyKey": key, **arguments} if key else dict(arguments)


def _serve(operation: Operation, /, **path: str) -> Response:
    caller = caller_of(request)
    arguments: dict[str, object] = {name: each[0] if len(each) == 1 else each for name, each in request.args.lists()}
    if operation.writes:
        arguments = with_header_key(arguments | body_arguments())
    for name, value in path.items():
        given = str(arguments.setdefault(name, value))
        if (task_number(given) or given) != (task_number(value) or value):
            identify(caller)
            raise invalid(name, f"{name} differs from the one in the address.", f"Leave {name} out of the body.")
    return json_response(fitted(call(caller, operation.name, arguments))[1])


for _operation in OPERATIONS.values():
    routes.add_url_rule(
        re.sub(r"\{(\w+)}", r"<\1>", _operation.path),
        _operation.name,
        partial(_serve, _operation),
        methods=[_operation.method],
    )
