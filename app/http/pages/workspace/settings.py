"""The workspace's settings page: its name, time zone, cap and columns."""

from flask import Blueprint, redirect, render_template
from flask.typing import ResponseReturnValue

from app.core.days import time_zones
from app.core.replies import Reply
from app.db.transactions import Change
from app.http.pages import visitor
from app.http.pages.edits import edits, with_clear
from app.http.pages.outcomes import back
from app.http.pages.saving import posted, save, sent
from app.http.pages.shell import page_reading
from app.http.pages.widgets import plural
from app.inbox.rules.cap import ITEMS_ALONE, ITEMS_TOGETHER, Cap
from app.tasks.rules.references import find_column
from app.workspace.settings import show_workspace

HERE = "/settings/workspace"
routes = Blueprint("workspace_settings", __name__, url_prefix=HERE)
routes.record_once(lambda state: state.app.add_url_rule("/settings", view_func=settings))


def settings() -> ResponseReturnValue:
    visitor.caller()
    return redirect(HERE)


@routes.get("")
def show() -> str:
    with page_reading() as r:
        workspace, cap = r.workspace, Cap(r).describe()
    return render_template(
        "workspace/settings.html",
        workspace=workspace,
        stored=show_workspace(workspace),
        cap=cap,
        automatic=(ITEMS_ALONE, ITEMS_TOGETHER),
        zones=[(zone, zone.replace("_", " ")) for zone in time_zones().values()],
    )


@routes.post("")
def update() -> ResponseReturnValue:
    save("update_workspace", lambda c: with_clear(edits(show_workspace(c.workspace), "name", "timeZone", "capMinutes")))
    return back("Saved.", HERE)


@routes.post("/columns")
def add_column() -> ResponseReturnValue:
    column = save("create_column", **posted())["column"]
    return back(f"Added {column['name']}.", HERE)


@routes.post("/columns/<column_id>")
def change_column(column_id: str) -> ResponseReturnValue:
    def renamed(c: Change) -> Reply:
        return edits({"name": find_column(c, column_id)["name"]}, "name")

    save("update_column", renamed, columnId=column_id, **sent("position"))
    return back(None, HERE)


@routes.post("/columns/<column_id>/remove")
def remove_column(column_id: str) -> ResponseReturnValue:
    gone = save("delete_column", columnId=column_id)
    return back(f"Removed. {plural(gone['moved'], 'card')} went to {gone['movedTo']}." if gone["moved"] else None, HERE)
