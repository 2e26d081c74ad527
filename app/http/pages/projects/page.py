"""The Projects pages: each project's rules, and what it remembers."""

from dataclasses import dataclass

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.core.replies import Reply
from app.db.tables.tasks import Project
from app.db.transactions import Change, Reading
from app.http.pages.edits import edits, with_clear
from app.http.pages.outcomes import back, onward
from app.http.pages.saving import posted, save
from app.http.pages.shell import page_reading
from app.memory.operations import GetContext, get_context, load_memory, show_memory
from app.tasks.rules.references import find_project
from app.tasks.rules.teammates import teammates

routes = Blueprint("projects", __name__)

_PROJECTS = """
    SELECT p.*, n.*, coalesce(m.memories, 0) AS memories FROM projects p
    LEFT JOIN (SELECT project_id, count(*) AS memories FROM memories WHERE workspace_id = %(ws)s GROUP BY 1) m
        ON m.project_id = p.id,
    LATERAL (SELECT count(*) FILTER (WHERE state = 'done') AS done,
                    count(*) FILTER (WHERE state NOT IN ('done', 'dropped') AND archived_at IS NULL) AS open,
                    (SELECT count(run_id) FROM tasks WHERE project_id = p.id AND state IN ('doing', 'waiting')) AS held
             FROM tasks WHERE project_id = p.id AND trashed_at IS NULL) n
    WHERE p.workspace_id = %(ws)s ORDER BY dibs_fold(p.name)
"""


@dataclass(frozen=True, slots=True)
class _Listed:
    id: str
    name: str
    description: str | None
    repo: str | None
    repo_key: str | None
    needs_review: bool
    instructions: str | None
    done: int
    open: int
    held: int
    memories: int


@routes.get("/projects")
def index() -> str:
    with page_reading() as r:
        projects, context = r.all(_Listed, _PROJECTS), _memory(r, None)
    names = {project.id: project.name for project in projects}
    return render_template("projects/index.html", projects=projects, context=context, names=names)


@routes.get("/projects/<project_id>")
def show(project_id: str) -> str:
    with page_reading() as r:
        project = find_project(r, project_id)
        context, people = _memory(r, project.id), teammates(r)
    stored, names = _as_form(project), {project.id: None}
    return render_template(
        "projects/project.html", project=project, stored=stored, people=people, context=context, names=names
    )


@routes.post("/projects")
def create() -> ResponseReturnValue:
    project = save("create_project", **posted())["project"]
    return redirect(f"/projects/{project['id']}", 303)


@routes.post("/projects/<project_id>")
def update(project_id: str) -> ResponseReturnValue:
    def edited(c: Change) -> Reply:
        return with_clear(edits(_as_form(find_project(c, project_id)), "name"))

    save("update_project", edited, projectId=project_id)
    return back("Saved.", f"/projects/{project_id}")


@routes.post("/projects/<project_id>/delete")
def delete(project_id: str) -> ResponseReturnValue:
    save("delete_project", projectId=project_id)
    return onward("/projects", "The project was deleted. Its tasks are still on the board.")


@routes.get("/memory/<memory_id>")
def one_memory(memory_id: str) -> str:
    with page_reading() as r:
        memory = load_memory(r, memory_id, "id")
        names = {memory.project_id: find_project(r, memory.project_id).name} if memory.project_id else {}
    return render_template("projects/memory.html", memory=show_memory(memory), names=names)


@routes.post("/memory")
def record() -> ResponseReturnValue:
    save("record_decision", **posted())
    return back("Recorded. Agents hear of it when they start a task.", "/projects")


@routes.post("/memory/<memory_id>")
def reword(memory_id: str) -> ResponseReturnValue:
    def edited(c: Change) -> Reply:
        memory = load_memory(c, memory_id, "id")
        stored = {"content": memory.content, "trigger": memory.trigger}
        return stored | edits(stored, "content")

    save("update_memory", edited, memoryId=memory_id)
    return back("Saved.", "/projects")


@routes.post("/memory/<memory_id>/forget")
def forget(memory_id: str) -> ResponseReturnValue:
    save("forget_memory", memoryId=memory_id)
    if request.form.get("alone"):  # Its own page is gone.
        return onward("/projects", "Forgotten.")
    return back("Forgotten.", "/projects")


def _as_form(project: Project) -> Reply:
    texts = {name: getattr(project, name) for name in ("name", "description", "repo", "instructions")}
    return texts | {"needsReview": project.needs_review, "reviewer": project.reviewer_id}


def _memory(r: Reading, project_id: str | None) -> Reply:
    asked = {"query": request.args.get("q", "").strip(), "cursor": request.args.get("cursor"), "projectId": project_id}
    return get_context(r, GetContext.parse(asked))
