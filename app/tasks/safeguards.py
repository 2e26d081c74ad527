"""The ways in which an edit would get round a person. Each returns its objection, or None."""

from typing import Any

from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.inbox.rules.items import REVIEW_MINUTES


def against_edit(r: Reading, task: Task, values: dict[str, Any]) -> str | None:
    if task.needs_review and not values.get("needs_review", True):
        return "An agent cannot clear needsReview."
    kept = values.get("verification", task.verification) or []
    if any(check not in kept for check in task.verification or []):
        return "An agent may add checks, but cannot change or remove one."
    minutes = values.get("review_minutes", task.review_minutes) or REVIEW_MINUTES
    if _is_guarded(task) and minutes < (task.review_minutes or REVIEW_MINUTES):
        return "An agent cannot lower the reviewMinutes of a task that has checks or a review."
    project_id = values.get("project_id", task.project_id)
    if task.project_needs_review and project_id != task.project_id:
        still_reviewed = r.value("SELECT needs_review FROM projects WHERE id = %(id)s", id=project_id)
        if not still_reviewed:
            return "An agent cannot move a task out from under its project's review rule."
    instructed = "SELECT instructions FROM projects WHERE id = %(id)s"
    if task.project_id and project_id != task.project_id and r.value(instructed, id=task.project_id):
        return "An agent cannot move a task out from under its project's standing instructions."
    return None


def against_move(task: Task, kind: str) -> str | None:
    if task.finished_at:
        return None if kind == "done" else "Only a person can reopen a task."
    if kind == "done" and _has_terms(task):
        return "This task has checks, a review or a person's word to meet, so it reaches Done only by complete_task."
    return None


def against_trashing(task: Task) -> str | None:
    if not task.finished_at and (_has_terms(task) or task.approved_step):
        return "This task has checks, a review or a person's word to meet, so only a person can trash it."
    return None


def _has_terms(task: Task) -> bool:
    """Whether it has checks, a review or a person's word to meet."""
    return bool(_is_guarded(task) or task.has_answers or task.rework_note or task.state == "waiting")


def _is_guarded(task: Task) -> bool:
    return bool(task.needs_review or task.project_needs_review or task.verification)
