"""The Projects pages: each project's rules, and what it remembers."""

from flask import Blueprint, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.board.memory import GetContext, get_context, load_memory, show_memory
from app.dispatch import call
from app.replies import Reply
from app.rules.references import find_project
from app.store.transactions import Reading
from app.web import visitor
from app.web.entry_forms import posted
from app.web.outcomes import back
from app.web.overwrites import edits
from app.web.shell import looking

routes = Blueprint("projects", __name__)

_PROJECTS = """
    SELECT p.*, n.*, coalesce(m.memories, 0) AS memories FROM projects p
    LEFT JOIN (SELECT project_id, count(*) AS memories FROM memories WHERE workspace_id = %(ws)s GROUP BY 1) m
        ON m.project_id = p.id,
    LATERAL (SELECT count(*) FILTER (WHERE state = 'done') AS done,
                    count(*) FILTER (WHERE state NOT IN ('done', 'dropped') AND archived_at IS NULL) AS open,
                    (SELECT count(run_id) FROM tasks WHERE project_id = p.id AND state IN ('doing', 'waiting')) AS held
             FROM tasks WHERE project_id = p.id AND trashed_at IS NULL) n
    WHERE p.workspace_id = %(ws)s ORDER BY lower(p.name)
"""


@routes.get("/projects")
def index() -> str:
    with looking() as r:
        projects, context = r.all(_PROJECTS), _memory(r, None)
    names = {project.id: project.name for project in projects}
    return render_template("projects/index.html", projects=projects, context=context, names=names)


@routes.get("/projects/<project_id>")
def show(project_id: str) -> str:
    with looking() as r:
        project = find_project(r, project_id)
        context = _memory(r, project.id)
    return render_template("projects/project.html", project=project, context=context, names={project.id: None})


@routes.post("/projects")
def create() -> ResponseReturnValue:
    project = call(visitor.caller(), "create_project", posted())["project"]
    return redirect(f"/projects/{project['id']}", 303)


@routes.post("/projects/<project_id>")
def update(project_id: str) -> ResponseReturnValue:
    """Only what the person changed is sent, and only if nobody else has changed it since their page was drawn."""
    with looking() as r:
        project = find_project(r, project_id)
    values: Reply = {**edits(("name", "description", "repo", "instructions"), vars(project))}
    if bool(request.form.get("needsReview")) != bool(request.form.get("was.needsReview")):
        values["needsReview"] = bool(request.form.get("needsReview"))
    cleared = [name for name, value in values.items() if value == "" and name != "name"]
    call(visitor.caller(), "update_project", values | {"projectId": project.id, "clear": cleared})
    return back("Saved.", f"/projects/{project.id}")


@routes.post("/projects/<project_id>/delete")
def delete(project_id: str) -> ResponseReturnValue:
    call(visitor.caller(), "delete_project", {"projectId": project_id})
    flash("The project was deleted. Its tasks are still on the board.", "success")
    return redirect("/projects", 303)


@routes.get("/memory/<memory_id>")
def one_memory(memory_id: str) -> str:
    with looking() as r:
        memory = load_memory(r, memory_id, "id")
        names = {memory.project_id: find_project(r, memory.project_id).name} if memory.project_id else {}
    return render_template("projects/memory.html", memory=show_memory(memory), names=names)


@routes.post("/memory")
def record() -> ResponseReturnValue:
    call(visitor.caller(), "record_decision", posted())
    return back("Recorded. Agents hear of it when they start a task.", "/projects")


@routes.post("/memory/<memory_id>")
def reword(memory_id: str) -> ResponseReturnValue:
    with looking() as r:
        stored = vars(load_memory(r, memory_id, "id"))
    names = ("content", "trigger")
    wording = {name: stored[name] for name in names} | edits(names, stored)
    call(visitor.caller(), "update_memory", wording | {"memoryId": memory_id})
    return back("Saved.", "/projects")


@routes.post("/memory/<memory_id>/forget")
def forget(memory_id: str) -> ResponseReturnValue:
    call(visitor.caller(), "forget_memory", {"memoryId": memory_id})
    if request.form.get("alone"):  # Its own page is gone.
        flash("Forgotten.", "success")
        return redirect("/projects", 303)
    return back("Forgotten.", "/projects")


def _memory(r: Reading, project_id: str | None) -> Reply:
    asked = {"query": request.args.get("q", "").strip(), "cursor": request.args.get("cursor"), "projectId": project_id}
    return get_context(r, GetContext.parse(asked))
