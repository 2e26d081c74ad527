"""Whether a merge on GitHub can stand in for a verdict in Dibs.

The server never calls GitHub, and any agent can register as a runner and say that a pull request was merged. So that
word may finish only what the agent could have finished by itself.
"""

from app.claims.rules.runs import latest_run
from app.db.tables.patches import Patch
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.inbox.rules.news import answered_questions, unread_comments
from app.inbox.rules.objections import objections
from app.inbox.rules.waiting import holding_up


def needs_verdict_here(r: Reading, task: Task, patch: Patch) -> bool:
    if r.actor.is_person:
        return False
    run = latest_run(r, task)
    if objections(r, task, ended_runs=task.fencing).made_here or unread_comments(r, run, 1):
        return True
    if patch.accepted_by_person:
        return False
    return bool(
        task.needs_review
        or task.project_needs_review
        or any(check["type"] == "human_checklist" for check in task.verification or [])
        or not all(check.get("passed") for check in run.checks or [])
        or any(item.id not in run.collected for item in answered_questions(r, task))
        or holding_up(r, task)
    )
