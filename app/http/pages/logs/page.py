"""A run's log: on a page of its own, and the part that an open page keeps asking for."""

from flask import Blueprint, Response, render_template, request

from app.change import reading
from app.core.arguments import Args, Name
from app.core.ids import task_id
from app.http.pages import visitor
from app.http.pages.logs.stretch import PAGE_BYTES, end_of, stretch_of
from app.http.pages.shell import page_reading
from app.http.pages.tasks.task import number_in
from app.logs.reading import find_log
from app.tasks.rules.loading import load_task

routes = Blueprint("log", __name__)

_RUNS_WITH_LOGS = """SELECT fencing, id FROM runs r JOIN run_logs l ON l.run_id = r.id
    WHERE r.task = %(task)s AND r.workspace_id = %(ws)s ORDER BY fencing DESC LIMIT 20"""


class _Asked(Args):
    run: Name | None = None


def _asked_run() -> str | None:
    return _Asked.parse({"run": request.args.get("run")}).run


@routes.get("/tasks/<id>/log")
def page(id: str) -> str:
    before = request.args.get("before", type=int)
    with page_reading() as r:
        task = load_task(r, number_in(id))
        log = find_log(r, task.number, _asked_run())
        stretch = log and stretch_of(r, log, PAGE_BYTES, before and max(before, 0))
        runs = r.records(_RUNS_WITH_LOGS, task=task.number)
    return render_template("logs/page.html", id=task_id(task.number), task=task, stretch=stretch, runs=runs)


@routes.get("/tasks/<id>/log/latest")
def latest(id: str) -> Response:
    """No content, unless the log differs from the `size` that the page shows."""
    is_preview = "preview" in request.args
    response = Response(status=204, headers={"Cache-Control": "no-store"})
    with reading(visitor.caller()) as r:
        log = find_log(r, number_in(id), _asked_run())
        if not log or (log.is_live and log.stored.size == request.args.get("size", type=int)):
            return response
        stretch = end_of(r, log) if is_preview else stretch_of(r, log, PAGE_BYTES)
    response.status_code = 200
    response.set_data(
        render_template("logs/latest.html", id=task_id(log.run.task), stretch=stretch, preview=is_preview)
    )
    return response
