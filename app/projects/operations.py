"""Projects: a repository, a review rule and standing instructions for the tasks in them."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from app.claims.rules.fencing import object_to
from app.claims.rules.limits import is_limited
from app.core.actors import Scope
from app.core.arguments import Args, Name, Note, PageArgs, Reference, WriteArgs, comma_separated, text
from app.core.catalogue import operation
from app.core.clearing import edited
from app.core.ids import new_id
from app.core.refusals import invalid
from app.core.replies import Reply, clip, lean, page
from app.db import search_index
from app.db.enums import ActorKind, Role
from app.db.events import EventType, differences
from app.db.tables.base import Budget
from app.db.tables.history import MEMORY_OF
from app.db.tables.tasks import ON_BOARD, Project, Task
from app.db.transactions import Change, Reading
from app.inbox.rules.commenting import as_reworded, tell_run_of_change
from app.landing.rules.late_review import review_if_landing
from app.runners.rules.pauses import remove_pause
from app.spending.rules.budgets import put_budget
from app.tasks.rules.loading import TASK
from app.tasks.rules.project_twins import refuse_twins
from app.tasks.rules.references import find_assignee, find_project, project_named, repo_columns
from app.tasks.rules.repositories import repo_setter
from app.tasks.rules.writing import change_tasks

_BEING_WORKED_ON = "SELECT * FROM tasks WHERE project_id = %(id)s AND state IN ('doing', 'waiting', 'verifying')"
_LANDING = f"{TASK} WHERE t.project_id = %(id)s AND t.state = 'landing' AND {ON_BOARD}"
_FIELDS = ("name", "description", "repo", "needs_review", "instructions", "reviewer_id")


class ProjectFields(Args):
    unlisted = frozenset({"reviewer"})  # Only a person may send it.

    name: Name
    description: Annotated[str, text(2000)] | None = None
    repo: Reference | None = None
    """Repository URL."""
    needs_review: bool | None = None
    instructions: Note | None = None
    """Given to every agent that starts one of its tasks."""
    reviewer: Reference | None = None
    """The person who is told of its Inbox items, by id, name or email address."""


class ListProjects(PageArgs):
    unlisted = frozenset({"limit"})


class CreateProject(ProjectFields, WriteArgs):
    pass


class OneProject(WriteArgs):
    project_id: Reference


class UpdateProject(ProjectFields, OneProject):
    synonyms: ClassVar[dict[str, str]] = {"id": "projectId"}

    name: Name | None = None  # type: ignore[assignment]
    clear: (
        Annotated[
            list[Literal["description", "repo", "instructions", "reviewer"]],
            Field(max_length=4),
            BeforeValidator(comma_separated),
        ]
        | None
    ) = None


@operation(Scope.READ, "GET /projects")
def list_projects(r: Reading, args: ListProjects) -> Reply:
    """Projects, with their repositories, review rules and standing instructions."""
    (after,) = args.after(str) or (None,)
    projects = r.all(
        Project,
        """SELECT * FROM projects WHERE workspace_id = %(ws)s AND (%(after)s::text IS NULL OR (dibs_fold(name), id) >
               (SELECT dibs_fold(name), id FROM projects WHERE id = %(after)s AND workspace_id = %(ws)s))
           ORDER BY dibs_fold(name), id LIMIT %(limit)s""",
        after=after,
        limit=args.limit + 1,
    )
    return page("projects", projects, args.limit, show_project, lambda project: project.id)


@operation(Scope.WRITE, "POST /projects")
def create_project(c: Change, args: CreateProject) -> Reply:
    """Add a project. With needsReview, a person reviews each of its tasks."""
    _refuse_taken(c, args.name, None)
    return {"project": show_project(add_project(c, args))}


@operation(Scope.WRITE, "PATCH /projects/{projectId}")
def update_project(c: Change, args: UpdateProject) -> Reply:
    """Change only the fields given. Only a person can rename a project that has rules, or change them."""
    project = find_project(c, args.project_id)
    names = edited(args, set(ProjectFields.model_fields), args.clear, always="name").keys()
    name = args.name or project.name
    description = args.description if "description" in names else project.description
    repo = repo_columns(args.repo if "repo" in names else project.repo)
    needs_review = project.needs_review if args.needs_review is None else args.needs_review
    instructions = args.instructions if "instructions" in names else project.instructions
    reviewer_id = _reviewer(c, args.reviewer) if "reviewer" in names else project.reviewer_id
    before = show_project(project)
    wanted = (name, description, repo["repo"], needs_review, instructions, reviewer_id)
    changed = {field for field, value in zip(_FIELDS, wanted, strict=True) if getattr(project, field) != value}
    object_to(c, None, _objection(c, project, changed))
    if "name" in changed:
        _refuse_taken(c, name, project.id)
        refuse_twins(c, [name], project.id)
    if repo["repo_key"] != project.repo_key:
        c.update(Project, project, **repo_setter(c, repo["repo"]))
    if changed:
        c.update(Project, project, name=name, description=description, repo=repo["repo"], repo_key=repo["repo_key"])
        c.update(Project, project, needs_review=needs_review, instructions=instructions, reviewer_id=reviewer_id)
        changes = differences(before, show_project(project))
        c.event(EventType.PROJECT_UPDATED, projectId=project.id, name=project.name, changes=changes)
    if "instructions" in changed and c.actor.is_person:
        for task in c.all(Task, _BEING_WORKED_ON, id=project.id):
            tell_run_of_change(c, task, as_reworded("the project's instructions", instructions))
    if "needs_review" in changed:
        for task in c.all(Task, _LANDING, id=project.id):
            review_if_landing(c, task)
    return {"project": show_project(project)}


@operation(Scope.OWNER, "DELETE /projects/{projectId}", tool=False, destructive=True)
def delete_project(c: Change, args: OneProject) -> Reply:
    """Delete a project and its memory. Its tasks stay, in no project."""
    project = find_project(c, args.project_id)
    memories = f"DELETE FROM memories WHERE workspace_id = %(ws)s AND {MEMORY_OF} = %(id)s RETURNING id"
    forgotten = c.values(str, memories, id=project.id)
    search_index.unindex_memories(c, forgotten)
    tasks = c.values(int, "SELECT number FROM tasks WHERE project_id = %(id)s", id=project.id)
    change_tasks(c, tasks, project_id=None)
    for number in tasks:
        c.event(EventType.UPDATED, number, changes={"projectId": {"from": project.name, "to": None}})
    remove_pause(c, project_id=project.id)
    put_budget(c, Budget(projectId=project.id, costUsd=None, tokens=None))
    c.defer("DELETE FROM projects WHERE id = %(id)s", id=project.id)
    c.event(EventType.PROJECT_DELETED, projectId=project.id, name=project.name)
    return {"projectId": project.id, "tasks": len(tasks), "forgotten": len(forgotten)}


def add_project(c: Change, fields: ProjectFields) -> Project:
    refuse_twins(c, [fields.name])
    repo = repo_columns(fields.repo)
    project = c.insert(
        Project,
        id=new_id("p"),
        workspace_id=c.workspace.id,
        name=fields.name,
        description=fields.description,
        repo=repo["repo"],
        repo_key=repo["repo_key"],
        **repo_setter(c, fields.repo),
        needs_review=bool(fields.needs_review),
        instructions=fields.instructions,
        reviewer_id=_reviewer(c, fields.reviewer) if fields.reviewer else None,
        created_at=c.now,
    )
    c.event(EventType.PROJECT_CREATED, projectId=project.id, name=project.name)
    return project


def show_project(project: Project) -> Reply:
    return lean(
        id=project.id,
        name=project.name,
        description=project.description,
        repo=project.repo,
        needsReview=project.needs_review or None,
        instructions=project.instructions,
        reviewerId=project.reviewer_id,
    )


def _reviewer(c: Change, reference: str | None) -> str | None:
    object_to(c, None, "Only a person can name or clear a project's reviewer.")
    if not reference:
        return None
    found = find_assignee(c, reference, "reviewer")
    if found.kind != ActorKind.MEMBER or found.role == Role.VIEWER:
        raise invalid("reviewer", f"{clip(found.name, 80)} cannot settle Inbox items.", "Name a member or an owner.")
    return found.id


def _refuse_taken(r: Reading, name: str, own_id: str | None) -> None:
    if (other := project_named(r, name)) and other.id != own_id:
        message = f"There is already a project named {clip(other.name, 80)!r}."
        raise invalid("name", message, "Use that one, or choose another name.", projectId=other.id)


def _objection(r: Reading, project: Project, changed: set[str]) -> str | None:
    if project.needs_review and "needs_review" in changed:
        return f"An agent cannot lift the review rule of {project.name}."
    # Even added text can contradict the instructions above it.
    if project.instructions and "instructions" in changed:
        return f"An agent cannot change the standing instructions of {project.name}."
    # Tasks are filed by name and by repository, so another project could then take this one's.
    if (project.needs_review or project.instructions or is_limited(r, project.id)) and changed & {"name", "repo"}:
        return f"{project.name} has rules, so only a person can change its name or repository."
    return None
