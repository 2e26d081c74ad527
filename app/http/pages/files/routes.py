"""Reading, downloading, uploading and removing files in a browser."""

from flask import Blueprint, Response, jsonify, render_template, request
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from app.change import reading
from app.core.actors import Scope
from app.core.file_limits import MAX_FILE_BYTES, MEGABYTE, TOO_LARGE, TOO_LARGE_HINT, size_in_words
from app.core.ids import task_id
from app.core.refusals import invalid, not_found
from app.db.enums import FileVariant
from app.db.sql import database
from app.db.tables.files import File
from app.dispatch import call
from app.files.rules.listing import load_file
from app.files.rules.names import Named
from app.files.uploading import too_large, upload, uploaded
from app.http.downloads import file_response
from app.http.pages import visitor
from app.http.pages.files.showing import with_text
from app.http.pages.markup import visible_text
from app.http.pages.outcomes import back, by_script, onward
from app.http.pages.saving import save
from app.http.pages.shell import page_reading
from app.http.pages.tasks.task import number_in
from app.tasks.rules.loading import load_task

routes = Blueprint("files", __name__)
routes.add_app_template_filter(size_in_words, "file_size")
routes.add_app_template_filter(visible_text)

_PAGE_BYTES = 100_000


@routes.app_template_global()
def file_limit() -> dict[str, object]:
    """So that a script can refuse a file at once, in the server's words."""
    return {"data_max_bytes": MAX_FILE_BYTES, "data_too_large": f"{TOO_LARGE} {TOO_LARGE_HINT}"}


@routes.app_template_global()
def image_address(file: File, part: str) -> str:
    return visitor.image_address(f"/files/{file.id}/{part}")


@routes.record_once
def _allow_whole_files(state: BlueprintSetupState) -> None:
    def raise_limit() -> None:
        if request.endpoint in ("files.attach", "files.upload_for_form"):
            visitor.caller()
            request.max_content_length = MAX_FILE_BYTES + MEGABYTE
            if (request.content_length or 0) > MAX_FILE_BYTES + MEGABYTE:
                raise too_large("The file")

    # Ahead of the CSRF check, which reads the form.
    state.app.before_request_funcs.setdefault(None, []).insert(0, raise_limit)


@routes.get("/files/<file_id>")
def page(file_id: str) -> str:
    offset = request.args.get("from", 0, int)
    with page_reading() as r:
        shown = with_text(r, load_file(r, file_id), offset, _PAGE_BYTES)
        task = load_task(r, shown.file.task or 0)
    return render_template("files/page.html", shown=shown, task=task, offset=offset)


@routes.get("/files/<file_id>/content")
def content(file_id: str) -> Response:
    return file_response(_find(file_id))


@routes.get("/files/<file_id>/preview")
def preview(file_id: str) -> Response:
    if not (file := _find(file_id)).width:
        raise not_found("id", "That file is not an image.", "Only an image has a preview.")
    return file_response(file, FileVariant.PREVIEW)


@routes.post("/tasks/<id>/files")
def attach(id: str) -> ResponseReturnValue:
    name, sent = _sent_file()
    with uploaded(visitor.caller(), name, sent.stream, None, number_in(id)) as file:
        reply = call(visitor.caller(), "attach_upload", {"fileId": file.id, "id": id})
    return jsonify(reply["file"]) if by_script() else back(f"Attached {reply['file']['name']}.", f"/tasks/{id}")


@routes.post("/files")
def upload_for_form() -> Response:
    """For a comment or a note that is still being written. Its form sends the id."""
    name, sent = _sent_file()
    file = upload(visitor.caller(), name, sent.stream, None)
    return jsonify(id=file.id, name=file.name)


@routes.post("/files/<file_id>/discard")
def discard(file_id: str) -> Response:
    """An upload that its form will not send after all."""
    mine = "DELETE FROM files WHERE id = %(id)s AND task IS NULL AND author_id = %(author)s"
    author = visitor.caller().actor_id
    with database() as sql:
        sql.run(mine, id=file_id, author=author)
    return Response(status=204)


@routes.post("/tasks/<id>/files/<file_id>/remove")
def remove(id: str, file_id: str) -> ResponseReturnValue:
    task = task_id(number_in(id))
    return onward(f"/tasks/{task}", f"Removed {save('remove_file', fileId=file_id)['name']}.")


def _find(file_id: str) -> File:
    with reading(visitor.caller()) as r:
        return load_file(r, file_id).file


def _sent_file() -> tuple[str, FileStorage]:
    with reading(visitor.caller()) as r:
        r.actor.require(Scope.WRITE, "Attaching a file")
    sent = request.files.get("file")
    if not (sent and sent.filename):
        raise invalid("file", "No file was chosen.", "Choose a file.")
    return Named.parse({"name": sent.filename}).name, sent
