"""The workspace's settings page: its name, time zone, cap and columns."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from app.days import time_zones
from app.dispatch import call
from app.rules.cap import ITEMS_ALONE, ITEMS_TOGETHER, Cap
from app.web import visitor
from app.web.entry_forms import posted
from app.web.outcomes import back
from app.web.shell import looking
from app.web.widgets import plural

HERE = "/settings/workspace"
routes = Blueprint("workspace_settings", __name__, url_prefix=HERE)


@routes.get("")
def show() -> str:
    with looking() as r:
        workspace, cap = r.workspace, Cap(r).describe()
    return render_template(
        "workspace_settings.html",
        workspace=workspace,
        cap=cap,
        automatic=(ITEMS_ALONE, ITEMS_TOGETHER),
        zones=[(zone, zone.replace("_", " ")) for zone in time_zones().values()],
    )


@routes.post("")
def save() -> ResponseReturnValue:
    form = posted()
    call(visitor.caller(), "update_workspace", form | {"clear": "capItems" if form.get("capItems") == "" else None})
    return back("Saved.", HERE)


@routes.post("/columns")
def add_column() -> ResponseReturnValue:
    column = call(visitor.caller(), "create_column", posted())["column"]
    return back(f"Added {column['name']}.", HERE)


@routes.post("/columns/<column_id>")
def change_column(column_id: str) -> ResponseReturnValue:
    call(visitor.caller(), "update_column", posted() | {"columnId": column_id})
    return back(None, HERE)


@routes.post("/columns/<column_id>/remove")
def remove_column(column_id: str) -> ResponseReturnValue:
    gone = call(visitor.caller(), "delete_column", {"columnId": column_id})
    return back(f"Removed. {plural(gone['moved'], 'card')} went to {gone['movedTo']}." if gone["moved"] else None, HERE)
