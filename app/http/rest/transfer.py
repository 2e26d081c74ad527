"""Imports and exports. Their bodies are files, so they are not in the operation catalogue."""

from flask import Blueprint, Response, request

from app.change import identify, reading
from app.core.replies import fitted
from app.db.tables.transfer import Upload
from app.http.bearer import caller_of, json_response
from app.http.rest.routes import with_header_key
from app.transfer import uploads
from app.transfer.importing import authorize
from app.transfer.limits import MAX_FILE_BYTES, too_large
from app.transfer.options import Options
from app.transfer.workspace.export import Export, download

routes = Blueprint("transfer", __name__, url_prefix="/api/v1")


@routes.post("/imports")
def import_tasks() -> Response:
    caller = caller_of(request)
    authorize(identify(caller))
    options = Options.parse(with_header_key(request.args.to_dict()))
    if (request.content_length or 0) > MAX_FILE_BYTES:
        raise too_large()
    request.max_content_length = MAX_FILE_BYTES
    upload = uploads.start(caller, request.get_data(cache=False), options)
    return json_response(_reply(upload), 202 if upload.state == "waiting" else 200)


@routes.get("/imports/<upload_id>")
def get_import(upload_id: str) -> Response:
    with reading(caller_of(request)) as r:
        return json_response(_reply(uploads.find(r, upload_id)))


@routes.get("/export")
def export_workspace() -> Response:
    caller = caller_of(request)
    return download(caller, Export.parse(request.args.to_dict()))


def _reply(upload: Upload) -> str:
    return fitted({"ok": True, **uploads.outcome(upload)}, note="The report is long, so its lists are cut.")[1]
