"""What an agent is told when it cannot start."""

import math

from app.claims.rules.readiness import TaskFilter, Unready, blockers, why_nothing
from app.claims.rules.runs import latest_run
from app.core.ids import task_id
from app.core.refusals import Code, Refusal, invalid
from app.db.tables.tasks import Project, Task
from app.db.transactions import Reading
from app.inbox.rules.cap import Cap
from app.tasks.rules.resources import resource_conflict

PROJECTS_WITH_REPOSITORIES = """SELECT id, name, repo, repo_key FROM projects
    WHERE workspace_id = %(ws)s AND repo_key IS NOT NULL ORDER BY name"""
_TAKE_ANOTHER = "Call start_task without an id to get a task that is ready."


def task(r: Reading, task: Task, unready: Unready, cap: Cap) -> Refusal:
    match unready:
        case Unready.HELD:
            return _already_claimed(r, task)
        case Unready.INBOX_FULL:
            return cap.refusal()
        case Unready.BLOCKED:
            message = f"{task_id(task.number)} depends on tasks that are not done."
            return Refusal(Code.DEPENDENCIES_UNMET, message, _TAKE_ANOTHER, blockedBy=blockers(r, task))
        case Unready.RESOURCE if conflict := resource_conflict(r, task):
            return conflict
        case Unready.ASSIGNED:
            return not_startable(task, f"assigned to {task.assignee}")
        case _:
            return not_startable(task)


def not_startable(task: Task, why: str | None = None) -> Refusal:
    put_away = "in the trash" if task.trashed_at else "archived" if task.archived_at else None
    phrases = {"waiting": "waiting for a person", "verifying": "being checked", "review": "in review"}
    why = why or put_away or phrases.get(task.state, task.state)
    return Refusal(Code.NOT_STARTABLE, f"{task_id(task.number)} is {why}.", _TAKE_ANOTHER, state=task.state)


def nothing_ready(r: Reading, wanted: TaskFilter) -> Refusal:
    hint = "Wait with waitSeconds, or tell your user. Only tasks in Todo are handed out."
    return Refusal(Code.NOTHING_READY, "No task is ready for you.", hint, **why_nothing(r, wanted))


def unless_one_repository(projects: list[Project]) -> None:
    """An agent sits in one checkout, so it must not be handed another repository's work."""
    if len({project.repo_key for project in projects}) > 1:
        raise invalid(
            "projectId",
            "This board's projects name several repositories.",
            "Send projectId: the URL from `git remote get-url origin` will do.",
            projects=[{"id": project.id, "name": project.name, "repo": project.repo} for project in projects],
        )


def _already_claimed(r: Reading, task: Task) -> Refusal:
    run = latest_run(r, task)
    same = run.actor_id == r.actor.id
    mine = " If the run is yours and its token is lost, send takeOver once it has been silent for a renewal period."
    return Refusal(
        Code.ALREADY_CLAIMED,
        f"{run.holder} holds {task_id(task.number)}.",
        "Do not work on it. " + _TAKE_ANOTHER + (mine if same else ""),
        id=task_id(task.number),
        title=task.title,
        holder=run.holder,
        expiresAt=run.expires_at,
        retryAfterSeconds=max(1, math.ceil((run.expires_at - r.now).total_seconds())),
        sameConnection=same,
    )
