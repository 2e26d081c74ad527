"""The ways in which an agent's edit would get round a person. Each function returns its objection, or None.

tests/tasks/test_safeguards.py lists every field and operation that an agent can write, and what stops its misuse.
"""

from collections.abc import Collection, Mapping
from datetime import datetime

from app.claims.rules.limits import is_limited
from app.core.ids import task_id
from app.db.enums import ActorKind, AssignedBy, ColumnKind, State
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.inbox.rules.items import REVIEW_MINUTES
from app.inbox.rules.objections import would_bypass_person
from app.inbox.rules.waiting import TRASHED_BY_A_PERSON, holding_up, needing_a_person
from app.landing.rules.acceptance import ask_for_runners_patch, has_code_to_land
from app.patches.rules.put_off import reasons_put_off
from app.tasks.rules.loading import BRIEF, load_task

# The columns that say what the work was, whose it was, and on what terms it was accepted.
_FIXED_ONCE_ACCEPTED = {
    *("title", "description", *BRIEF, "project_id", "assignee_id", "resources"),
    *("needs_review", "review_minutes", "verification"),
}
_ACCEPTED = "This task is finished or accepted, so only a person can change what it says, its terms or its links."
_ARCHIVED = "Only a person can bring unfinished work back from the archive."
_AWAITS_PATCH = "SELECT awaits_patch FROM runs WHERE id = %(run)s"
_PERSON_TRASHED = f"SELECT FROM tasks t WHERE workspace_id = %(ws)s AND number = %(task)s AND {TRASHED_BY_A_PERSON}"


def against_edit(r: Reading, task: Task, values: Mapping[str, object]) -> str | None:
    """`values` are new values for the task's columns."""
    if not r.actor.is_agent:
        return None
    changed = {name: value for name, value in values.items() if getattr(task, name) != value}
    if changed.keys() & _FIXED_ONCE_ACCEPTED and _is_accepted(r, task):
        return _ACCEPTED
    if "assignee_id" in changed and _is_a_persons(r, task):
        return "A person assigned this task to a person, so an agent cannot reassign it."
    if "not_before" in changed and _is_brought_forward(r, task, changed["not_before"]):
        return "A person set this task's notBefore, so an agent cannot bring it forward or clear it."
    if "archived_at" in changed and _is_put_away(task):
        return _ARCHIVED
    if "project_id" in changed and (objection := _against_leaving_project(r, task, changed["project_id"])):
        return objection
    return _against_weaker_terms(task, changed)


def against_relinking(r: Reading, task: Task, parent: int | None, depends_on: Collection[int]) -> str | None:
    """An agent may make a task wait for more, but not cut a link behind which a person is needed."""
    if not r.actor.is_agent or (parent == task.parent and set(depends_on) == set(task.depends_on)):
        return None
    if _is_accepted(r, task):
        return _ACCEPTED
    work = set(task.depends_on) - set(depends_on)
    left = [task.parent] if task.parent and task.parent != parent else []
    if left and _would_finish_unseen(load_task(r, left[0])):
        work.add(task.number)
    if number := needing_a_person(r, work, left):
        return f"That link holds work back for {task_id(number)}, which needs a person, so an agent cannot remove it."
    return None


def against_move(r: Reading, task: Task, kind: str) -> str | None:
    if not r.actor.is_agent:
        return None
    if task.finished_at:
        return None if kind == ColumnKind.DONE else "Only a person can reopen a task."
    if _is_put_away(task):
        return _ARCHIVED
    if not task.run_id and (kind == ColumnKind.DONE or task.state == State.DOING) and _is_a_persons(r, task):
        return "This task is a person's, so an agent cannot finish it or take it from them."
    if not task.run_id and kind in (ColumnKind.DOING, ColumnKind.DONE) and _is_brought_forward(r, task, r.now):
        return "A person set this task's notBefore, so an agent cannot begin or finish it earlier."
    if kind == ColumnKind.DONE and _has_terms(r, task):
        return "This task has checks, a review or a person's word to meet, so it reaches Done only by complete_task."
    if kind == ColumnKind.DONE and task.run_id and r.value(bool, _AWAITS_PATCH, run=task.run_id):
        return "This task's runner must read and check its code, so it reaches Done only by complete_task."
    if kind == ColumnKind.DONE and has_code_to_land(r, task):
        return "This task's code has not landed, so it reaches Done only by complete_task."
    if kind == ColumnKind.DONE and (number := holding_up(r, task)):
        return f"This task waits for {task_id(number)}, which needs a person, so an agent cannot move it to Done."
    return None


def against_trashing(r: Reading, task: Task) -> str | None:
    if not r.actor.is_agent or task.state == State.DONE:
        return None
    if not task.finished_at and (_has_terms(r, task) or task.approved_step):
        return "This task has checks, a review or a person's word to meet, so only a person can trash it."
    # Its parent stops waiting for it at once, and its dependents and subtasks do when it is purged.
    is_waited_for = task.has_dependents or task.open_subtasks or (task.parent and not task.finished_at)
    if is_waited_for and (number := needing_a_person(r, [task.number])):
        return f"Other tasks wait for this one, and {task_id(number)} needs a person, so only a person can trash it."
    return None


def against_restoring(r: Reading, task: Task) -> str | None:
    if not r.actor.is_agent:
        return None
    if _is_put_away(task):
        return _ARCHIVED
    stops_work = task.trashed_at and (not task.finished_at or task.open_subtasks)
    if stops_work and r.exists(_PERSON_TRASHED, task=task.number):
        return "A person put this unfinished work in the trash, so only a person can restore it."
    return None


def _against_weaker_terms(task: Task, changed: Mapping[str, object]) -> str | None:
    if task.needs_review and "needs_review" in changed:
        return "An agent cannot clear needsReview."
    kept = changed.get("verification", task.verification)
    if any(not isinstance(kept, list) or check not in kept for check in task.verification or []):
        return "An agent may add checks, but cannot change or remove one."
    minutes = changed.get("review_minutes", task.review_minutes) or REVIEW_MINUTES
    if _is_guarded(task) and isinstance(minutes, int) and minutes < (task.review_minutes or REVIEW_MINUTES):
        return "An agent cannot lower the reviewMinutes of a task that has checks or a review."
    return None


def _against_leaving_project(r: Reading, task: Task, project_id: object) -> str | None:
    if is_limited(r, task.project_id):
        return "An agent cannot move a task out from under its project's pause or budget."
    if task.project_needs_review and not r.value(
        bool, "SELECT needs_review FROM projects WHERE id = %(id)s", id=project_id
    ):
        return "An agent cannot move a task out from under its project's review rule."
    if task.project_id and r.value(str, "SELECT instructions FROM projects WHERE id = %(id)s", id=task.project_id):
        return "An agent cannot move a task out from under its project's standing instructions."
    return None


def _is_brought_forward(r: Reading, task: Task, start: object) -> bool:
    """Whether `start`, a time or None, is earlier than a time that a person set and that is still to come."""
    earliest = task.not_before_by_person
    return bool(earliest and earliest > r.now and not (isinstance(start, datetime) and start >= earliest))


def _is_accepted(r: Reading, task: Task) -> bool:
    """A run that carries out an approved step follows an acceptance, and its receipt gets no second review."""
    return bool(
        task.finished_at or (task.run_id and r.value(str, "SELECT step FROM runs WHERE id = %(id)s", id=task.run_id))
    )


def _is_a_persons(r: Reading, task: Task) -> bool:
    if task.assigned_by not in (AssignedBy.PERSON, AssignedBy.DRAG):
        return False
    return r.value(ActorKind, "SELECT kind FROM actors WHERE id = %(id)s", id=task.assignee_id) == ActorKind.MEMBER


def _is_put_away(task: Task) -> bool:
    """Only a person can have archived unfinished work."""
    return bool(task.archived_at and not task.finished_at)


def _would_finish_unseen(task: Task) -> bool:
    return not (task.finished_at or task.needs_review or task.project_needs_review)


def _has_terms(r: Reading, task: Task) -> bool:
    """Whether it has checks, a review or a person's objection to satisfy."""
    has_word = task.has_answers or task.rework_note or task.state == State.WAITING
    patch = ask_for_runners_patch(r, task)() if task.fencing > bool(task.run_id) else None
    return bool(_is_guarded(task) or has_word or would_bypass_person(r, task) or reasons_put_off(r, patch))


def _is_guarded(task: Task) -> bool:
    return bool(task.needs_review or task.project_needs_review or task.verification)
