"""Setting how a task repeats, and running it now."""

from dataclasses import fields

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from app.core.replies import Reply
from app.db.transactions import Change
from app.http.pages.edits import refuse_unseen, with_clear
from app.http.pages.outcomes import back
from app.http.pages.saving import save
from app.http.pages.schedules.plain_choices import Choice, to_line
from app.http.pages.tasks.task import number_in
from app.tasks.rules.loading import load_task

routes = Blueprint("schedules", __name__, url_prefix="/tasks")


@routes.post("/<id>/repeat")
def set_repeat(id: str) -> ResponseReturnValue:
    def chosen(c: Change) -> Reply:
        refuse_unseen("schedule", load_task(c, number_in(id)).repeat)
        choice = Choice(**{field.name: request.form.get(field.name, "") for field in fields(Choice)})
        return with_clear({"repeat": to_line(choice)})

    save("update_task", chosen, id=id)
    return back(None, f"/tasks/{id}")


@routes.post("/<id>/run-now")
def run_now(id: str) -> ResponseReturnValue:
    copy = save("run_now", id=id)["task"]
    return back(f"Added {copy['id']} to Todo.", f"/tasks/{id}")
