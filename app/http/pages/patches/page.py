"""One patch: as a page of its own, and in the parts that the Inbox and a task's page ask for."""

import re

import click
from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from app.core.forges import forge_of
from app.core.refusals import not_found
from app.db.enums import DiffView
from app.http.pages.outcomes import back
from app.http.pages.patches.files import list_of_files, one_file
from app.http.pages.patches.lines import revealed
from app.http.pages.patches.shown import patch_of_run
from app.http.pages.saving import save, sent
from app.http.pages.shell import page_reading
from app.tasks.rules.loading import load_task

routes = Blueprint("patches", __name__)
routes.add_app_template_filter(revealed)
routes.add_app_template_global(forge_of)


@routes.get("/patches/<run_id>")
def show(run_id: str) -> str:
    with page_reading() as r:
        if not (shown := run_id.isprintable() and patch_of_run(r, run_id)):
            raise not_found("id", "This patch is not here.", "Its task may have been deleted.")
        if request.args.get("view") == DiffView.SINCE_REVIEW and shown.patch.reviewed_head:
            shown.view = DiffView.SINCE_REVIEW
        if "file" in request.args:
            shown.files = one_file(r, shown.patch, shown.view, _position("file"), _position("row"))
        else:
            shown.files = list_of_files(r, shown.patch, shown.view, _position("first"))
        task = load_task(r, shown.patch.task)
    return render_template(
        "patches/part.html" if "part" in request.args else "patches/page.html", shown=shown, task=task
    )


@routes.post("/tasks/<id>/merged")
def mark_merged(id: str) -> ResponseReturnValue:
    reply = save("mark_merged", id=id, **sent("runId"))
    return back(f"Marked {reply['id']} as merged.")


@routes.app_template_filter()
def command_output(output: str) -> Markup:
    return Markup("\n").join(map(revealed, re.split(r"\r\n|[\r\n]", click.unstyle(output).rstrip())))


def _position(name: str) -> int:
    return min(max(request.args.get(name, 0, int), 0), 2**31 - 1)
