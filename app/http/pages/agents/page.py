"""The Agents page: who is working on what, and the buttons that pause and stop them."""

from dataclasses import dataclass
from datetime import datetime

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from app.db.tables.runs import Run
from app.db.tables.tasks import Project
from app.http.pages.outcomes import back
from app.http.pages.saving import save, sent
from app.http.pages.shell import page_reading
from app.runners.listing import runner_statuses
from app.runners.rules.pauses import own_pause
from app.spending.rules.budgets import Budgets, budget_of
from app.spending.rules.ledger import usage_of

routes = Blueprint("agents", __name__)
routes.add_app_template_filter(usage_of)

# Live runs, and those whose runner is checking their code.
_WORKING = """
    SELECT r.*, t.title, t.state, l.last_line, l.updated_at AS line_at FROM (
        SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL
        UNION ALL SELECT r.* FROM tasks t
        JOIN runs r ON (r.task, r.workspace_id, r.fencing) = (t.number, t.workspace_id, t.fencing) AND r.awaits_patch
        WHERE t.workspace_id = %(ws)s AND t.state = 'verifying' AND t.trashed_at IS NULL AND t.archived_at IS NULL) r,
    LATERAL (SELECT title, state FROM tasks WHERE workspace_id = r.workspace_id AND number = r.task LIMIT 1) t
    LEFT JOIN LATERAL (SELECT * FROM run_logs WHERE run_id = r.id LIMIT 1) l ON true ORDER BY r.started_at, r.id"""


@dataclass(frozen=True, slots=True)
class _Working:
    run: Run
    title: str
    state: str
    last_line: str | None
    line_at: datetime | None


@routes.get("/agents")
def show() -> str:
    with page_reading() as r:
        working, budgets = r.ahead(_Working, _WORKING), Budgets(r, even_with_none=True)
        projects = r.ahead(Project, "SELECT * FROM projects WHERE workspace_id = %(ws)s ORDER BY dibs_fold(name)")
        runners = sorted(
            runner_statuses(r), key=lambda each: (not each.online, each.runner.machine, each.runner.instance)
        )
        listed = {each.runner.id for each in runners}
        context = {
            "runners": runners,
            "working": working(),
            "others": [each for each in working() if each.run.runner_id not in listed],
            "projects": [(each, own_pause(r, project_id=each.id), budget_of(r, each.id)) for each in projects()],
            "pause": own_pause(r),
            "budget": budget_of(r, None),
            "today": budgets.today(None),
        }
    return render_template("agents/page.html", budgets=budgets, **context)


@routes.post("/agents/pause")
def pause() -> ResponseReturnValue:
    save("pause", **sent("projectId", "runnerId", "reason"))
    return back("Paused. Live runs go on.", "/agents")


@routes.post("/agents/resume")
def resume() -> ResponseReturnValue:
    save("resume", **sent("projectId", "runnerId"))
    return back("It tries again within ten seconds." if request.form.get("retry") else "Resumed.", "/agents")


@routes.post("/tasks/<id>/stop")
def stop(id: str) -> ResponseReturnValue:
    operation = "force_release" if request.form.get("then") == "again" else "stop_task"
    reply = save(operation, id=id, **sent("reason", "runId"))
    where = {"backlog": "It is in Backlog.", "todo": "The next run is told why."}.get(
        reply["state"], "It is in the Inbox."
    )
    return back(f"Stopped {reply['id']}. {where}", f"/tasks/{reply['id']}")
