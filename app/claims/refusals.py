"""What an agent is told when it cannot start."""

import math

from app.claims.rules.readiness import TaskFilter, Unready, blockers, why_nothing
from app.claims.rules.runs import latest_run
from app.core.ids import task_id
from app.core.refusals import Code, Refusal, invalid
from app.core.replies import iso
from app.db.tables.tasks import Project, Task
from app.db.transactions import Reading
from app.inbox.rules.cap import Cap
from app.tasks.rules.ancestors import blocking_ancestors, is_abandoned
from app.tasks.rules.resources import resource_conflict

_TAKE_ANOTHER = "Call start_task without an id to get a task that is ready."


def task(r: Reading, task: Task, unready: Unready, cap: Cap) -> Refusal:
    match unready:
        case Unready.HELD:
            return _already_claimed(r, task)
        case Unready.INBOX_FULL:
            return cap.refusal()
        case Unready.BLOCKED:
            return _blocked(r, task)
        case Unready.RESOURCE if conflict := resource_conflict(r, task):
            return conflict
        case Unready.TEMPLATE:
            return not_startable(task, "a template that repeats, so only its copies are handed out")
        case Unready.POSTPONED:
            return _postponed(r, task, task)
        case Unready.ASSIGNED:
            return not_startable(task, f"assigned to {task.assignee}")
        case _:
            return not_startable(task)


def not_startable(task: Task, why: str | None = None) -> Refusal:
    put_away = "in the trash" if task.trashed_at else "archived" if task.archived_at else None
    phrases = {
        "waiting": "waiting for a person",
        "verifying": "being checked",
        "review": "in review",
        "landing": "waiting to land",
    }
    why = why or put_away or phrases.get(task.state, task.state)
    return Refusal(Code.NOT_STARTABLE, f"{task_id(task.number)} is {why}.", _TAKE_ANOTHER, state=task.state)


def nothing_ready(r: Reading, wanted: TaskFilter) -> Refusal:
    hint = "Call start_task with waitSeconds to wait, or tell your user. Only tasks in Todo are handed out."
    if None in wanted.projects:
        hint += " Another repository's tasks need its projectId."
    return Refusal(Code.NOTHING_READY, "No task is ready for you.", hint, **why_nothing(r, wanted))


def several_repositories(projects: list[Project]) -> Refusal:
    return invalid(
        "projectId",
        "This board's projects name several repositories.",
        "Send projectId: the URL from `git remote get-url origin` will do.",
        projects=[{"id": project.id, "name": project.name, "repo": project.repo} for project in projects],
    )


def _blocked(r: Reading, task: Task) -> Refusal:
    above = blocking_ancestors(r, task.parent) if task.blocked_by_ancestor else []
    if abandoned := next(filter(is_abandoned, above), None):
        fate = "in the trash" if abandoned.trashed_at else "dropped"
        return not_startable(task, f"part of {task_id(abandoned.number)}, which is {fate}")
    if postponed := next((each for each in above if each.is_postponed), None):
        return _postponed(r, task, postponed)
    through = "" if task.blockers else f" is part of {task_id(above[0].number)}, which"
    message = f"{task_id(task.number)}{through} depends on tasks that are not done."
    return Refusal(Code.DEPENDENCIES_UNMET, message, _TAKE_ANOTHER, blockedBy=blockers(r, task))


def _postponed(r: Reading, task: Task, cause: Task) -> Refusal:
    """`cause` is the task itself, or the ancestor whose time it waits for."""
    start = cause.not_before or r.now
    through = "" if cause is task else f"part of {task_id(cause.number)}, which is "
    refusal = not_startable(task, f"{through}not to start before {iso(start)}")
    refusal.fields |= {"notBefore": start, "retryAfterSeconds": math.ceil((start - r.now).total_seconds())}
    return refusal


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
