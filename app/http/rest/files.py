"""A file's bytes, in and out. They are not JSON, so these routes are not in the operation catalogue."""

from flask import Blueprint, Response, request

from app.change import identify, reading
from app.core.actors import Caller, Scope
from app.core.arguments import TaskId
from app.core.file_limits import MAX_FILE_BYTES
from app.core.refusals import invalid
from app.core.replies import to_json
from app.dispatch import call
from app.files.rules.listing import load_file
from app.files.rules.names import Named
from app.files.storage import CHUNK_BYTES
from app.files.uploading import upload, uploaded
from app.http.bearer import bearer_token, caller_of, json_response
from app.http.downloads import file_response
from app.http.rest.lease import holder_of

routes = Blueprint("files", __name__, url_prefix="/api/v1")


class UploadFile(Named):
    task_id: TaskId | None = None
    """Without it, the file waits a day for attach_upload, or for the fileIds of a comment or note."""


@routes.get("/files/<file_id>")
def get_file(file_id: str) -> Response:
    with reading(caller_of(request)) as r:
        file = load_file(r, file_id).file
    return file_response(file)


@routes.post("/files")
def upload_file() -> Response:
    caller = caller_of(request)
    identify(caller).require(Scope.WRITE, "Attaching a file")
    args = UploadFile.parse(request.args.to_dict())
    if args.task_id is not None:
        return _attach(caller, args.name, args.task_id)
    size = _stated_size()
    file = upload(caller, args.name, request.stream, size)
    return json_response(to_json({"ok": True, "file": {"id": file.id, "name": file.name, "size": file.size}}))


@routes.post("/lease/files")
def upload_under_lease() -> Response:
    token = bearer_token(request)
    return _attach(holder_of(token), Named.parse(request.args.to_dict()).name, None, token)


def _attach(caller: Caller, name: str, task: int | None, lease_token: str | None = None) -> Response:
    size = _stated_size()
    with uploaded(caller, name, request.stream, size, task) as file:
        reply = call(caller, "attach_upload", {"fileId": file.id, "id": task, "leaseToken": lease_token})
    return json_response(to_json(reply))


def _stated_size() -> int | None:
    """Also lifts the limit on a request's body, since an upload has a limit and a refusal of its own."""
    if request.mimetype == "multipart/form-data":
        raise invalid("body", "The body is a form.", "Send the file's bytes alone, as with curl --data-binary @FILE.")
    request.max_content_length = max(request.content_length or 0, MAX_FILE_BYTES + 2 * CHUNK_BYTES)
    return request.content_length
