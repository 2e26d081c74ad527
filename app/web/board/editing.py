"""A task's fields as a form shows them, and a form as the arguments of `update_task`.

Each field travels with a fingerprint of the text that the person started from. So only what they changed is written,
and only a change to that same field by someone else stands in the way.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from app.ids import hashed
from app.rules.tasks import describe
from app.store.tables.tasks import Task
from app.store.transactions import Reading

NAMES = {
    "title": "Title",
    "description": "Description",
    "priority": "Priority",
    "assignee": "Assignee",
    "projectId": "Project",
    "sprintId": "Sprint",
    "labels": "Labels",
    "dueAt": "Due",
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
    fields |= {
        "title": " ".join(task.title.splitlines()),  # A one-line field would drop the breaks, and that is no edit.
        "assignee": task.assignee_id or "",
        "labels": ", ".join(task.labels),
        "dependsOn": ", ".join(fields.get("dependsOn", [])),
        "resources": "\n".join(task.resources),
        "needsReview": "true" if task.needs_review else "",
    }
    return {name: str(fields.get(name, "")) for name in NAMES}


def fingerprint(text: str) -> str:
    return hashed(_plain(text)).hex()[:16]


def changed(form: Mapping[str, str]) -> dict[str, str]:
    sent = (name for name in NAMES if name in form)
    return {name: _plain(form[name]) for name in sent if fingerprint(form[name]) != form.get(f"was.{name}")}


def contested(form: Mapping[str, str], current: Mapping[str, str]) -> list[str]:
    """The fields that someone else has meanwhile changed to something else."""
    return [
        name
        for name, mine in changed(form).items()
        if fingerprint(current[name]) not in (form.get(f"was.{name}"), fingerprint(mine))
    ]


def as_arguments(edits: Mapping[str, str]) -> dict[str, Any]:
    given: dict[str, Any] = {name: text for name, text in edits.items() if text.strip()}
    if "resources" in given:
        given["resources"] = lines(given["resources"])
    return given | {"clear": [name for name in edits if name not in given]}


def lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _plain(text: str) -> str:
    """Browsers send every line break as CRLF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
