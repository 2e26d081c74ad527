"""The page for importing and exporting."""

from collections import defaultdict

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from app.core.refusals import invalid
from app.http.pages import visitor
from app.http.pages.shell import page_reading
from app.transfer import uploads
from app.transfer.groups import project_names
from app.transfer.limits import MAX_FILE_BYTES, MEGABYTE
from app.transfer.options import Options
from app.transfer.workspace.export import Export, download

routes = Blueprint("transfer", __name__, url_prefix="/settings/transfer")

_SINGLE = ("dryRun", "dateOrder", "timeZone", "encoding", "titleColumn", "project", "inOrder")


@routes.record_once
def _allow_large_files(state: BlueprintSetupState) -> None:
    def raise_limit() -> None:
        if request.endpoint == "transfer.upload":
            visitor.caller()
            request.max_content_length = MAX_FILE_BYTES + MEGABYTE

    # Ahead of the CSRF check, which reads the form.
    state.app.before_request_funcs.setdefault(None, []).insert(0, raise_limit)


@routes.get("")
def start() -> str:
    with page_reading():
        return render_template("transfer/start.html", limit=MAX_FILE_BYTES // MEGABYTE)


@routes.post("")
def upload() -> ResponseReturnValue:
    file = request.files.get("file")
    if not file:
        raise invalid("file", "No file was chosen.", "Choose a plan, or the file that your tracker exported.")
    name = "".join(filter(str.isprintable, file.filename or ""))[:200] or "Your file"
    made = uploads.start(visitor.caller(), file.read(), Options.parse({"dryRun": True}), name)
    return redirect(url_for(".show", upload_id=made.id), 303)


@routes.get("/<upload_id>")
def show(upload_id: str) -> str:
    with page_reading() as r:
        found = uploads.find(r, upload_id)
        projects = project_names(r)
    statuses = defaultdict(list)
    for entry in (found.result or {}).get("statuses", []):
        statuses[entry["status"]].append(entry)
    return render_template(
        "transfer/upload.html", upload=found, statuses=statuses, board=r.workspace, projects=projects
    )


@routes.post("/<upload_id>")
def proceed(upload_id: str) -> ResponseReturnValue:
    form = request.form
    options: dict[str, object] = {name: form.get(name) for name in _SINGLE}
    options["column"] = form.get("unfinishedColumn")
    options["databases"] = form.getlist("databases")
    if "offersDatabases" in form and not options["databases"]:
        raise invalid("databases", "Nothing is ticked to import.", "Tick at least one database or sheet.")
    chosen = zip(form.getlist("status"), form.getlist("column"), strict=False)
    options["mapping"] = {status: column for status, column in chosen if column}
    uploads.again(visitor.caller(), upload_id, Options.parse(options))
    return redirect(url_for(".show", upload_id=upload_id), 303)


@routes.get("/export")
def export() -> Response:
    return download(visitor.caller(), Export.parse(request.args.to_dict()))
