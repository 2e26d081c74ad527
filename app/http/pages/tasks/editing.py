"""A task's fields as its editors show them."""

from datetime import datetime

from app.core.replies import to_json
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.http.pages.markup import unticked
from app.tasks.rules.loading import describe

NAMES = {
    "title": "Title",
    "description": "Description",
    "priority": "Priority",
    "assignee": "Assignee",
    "projectId": "Project",
    "sprintId": "Sprint",
    "labels": "Labels",
    "dueAt": "Due",
    "notBefore": "Start after",
    "estimateMinutes": "Estimate",
    "parentId": "Parent",
    "dependsOn": "Depends on",
    "resources": "Resources",
    "needsReview": "Review",
    "reviewMinutes": "Review time",
    "outcome": "Outcome",
    "scope": "Scope",
    "doneCheck": "Done check",
    "evidence": "Evidence",
    "stopAt": "Stop at",
}


def as_form(r: Reading, task: Task) -> dict[str, str]:
    fields = describe(task)
    if isinstance(due := fields.get("dueAt"), datetime):
        fields["dueAt"] = f"{due.astimezone(r.zone):%Y-%m-%dT%H:%M}"
    if task.not_before:
        fields["notBefore"] = f"{task.not_before.astimezone(r.zone):%Y-%m-%dT%H:%M}"
    fields |= {
        "title": " ".join(task.title.splitlines()),  # A one-line field would drop the breaks, and that is no edit.
        "assignee": task.assignee_id or "",
        "labels": ", ".join(task.labels),
        "dependsOn": ", ".join(fields.get("dependsOn", [])),
        "resources": "\n".join(task.resources),
        "needsReview": "true" if task.needs_review else "",
    }
    return {name: str(fields.get(name, "")) for name in NAMES}


def as_seen(task: Task) -> dict[str, str]:
    """What a button that points at a line or a check relies on."""
    return {"checklist": unticked(task.description or ""), "checks": to_json(task.verification or []).decode()}
