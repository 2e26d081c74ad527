"""Every kind of line in history."""

from collections.abc import Mapping
from enum import StrEnum, auto


class EventType(StrEnum):
    # Tasks
    CREATED = auto()
    UPDATED = auto()
    MOVED = auto()
    COMMENTED = auto()
    FILE_ATTACHED = auto()
    FILE_REMOVED = auto()
    TRASHED = auto()
    RESTORED = auto()
    ARCHIVED = auto()
    PURGED = auto()
    UNLINKED = auto()
    TIME_LOGGED = auto()
    TIME_REMOVED = auto()
    REFUSED = auto()
    WARNED = auto()
    COPIED = auto()
    START_TIME_REACHED = auto()
    # Runs
    STARTED = auto()
    PROGRESS = auto()
    ASKED = auto()
    COMPLETED = auto()
    RELEASED = auto()
    EXPIRED = auto()
    FORCE_RELEASED = auto()
    LATE_RECEIPT = auto()
    CHECKED = auto()
    # Patches
    RUNNER_STARTED = auto()
    PATCHED = auto()
    CHECK_FAILED = auto()
    NOT_CHECKED = auto()
    MERGED = auto()
    # Landing
    LANDING_QUEUED = auto()
    LANDING_STARTED = auto()
    LANDING_CONFIRMED = auto()
    LANDING_EXPIRED = auto()
    LANDING_WAITS = auto()
    LANDING_REVIEW = auto()
    CONFLICTED = auto()
    PULL_REQUEST_PUBLISHED = auto()
    PULL_REQUEST_CHECKED = auto()
    PULL_REQUEST_CLOSED = auto()
    OTHER_HEAD_MERGED = auto()
    # Runners and spending
    RUNNER_STOPPED = auto()
    EXCUSED = auto()
    PAUSED = auto()
    RESUMED = auto()
    BUDGET_SET = auto()
    # The Inbox
    ALERTED = auto()
    ALERT_ENDED = auto()
    DISMISSED = auto()
    ANSWERED = auto()
    QUESTION_CLOSED = auto()
    ACCEPTED = auto()
    STEP_APPROVED = auto()
    REWORK = auto()
    RETRIED = auto()
    MARKED_DONE = auto()
    DROPPED = auto()
    SNOOZED = auto()
    RETURNED = auto()
    STUCK = auto()
    # Planning
    PROJECT_CREATED = auto()
    PROJECT_UPDATED = auto()
    PROJECT_DELETED = auto()
    SPRINT_CREATED = auto()
    SPRINT_UPDATED = auto()
    SPRINT_STARTED = auto()
    SPRINT_COMPLETED = auto()
    SPRINT_DELETED = auto()
    DECIDED = auto()
    MEMORY_UPDATED = auto()
    MEMORY_FORGOTTEN = auto()
    # The workspace
    WORKSPACE_UPDATED = auto()
    COLUMNS_UPDATED = auto()
    IMPORTED = auto()
    JOINED = auto()
    CONNECTED = auto()
    INVITED = auto()
    UNINVITED = auto()
    RENAMED = auto()
    ROLE_CHANGED = auto()
    REMOVED = auto()
    RECONNECTED = auto()
    CONNECTION_CHANGED = auto()
    SIGNED_OUT = auto()
    DISCONNECTED = auto()
    UNASSIGNED = auto()
    WEBHOOK_ADDED = auto()
    WEBHOOK_CHANGED = auto()
    WEBHOOK_REMOVED = auto()


def differences(before: Mapping[str, object], after: Mapping[str, object]) -> dict[str, dict[str, object]]:
    """An edit's `changes`, as history keeps them."""
    return {
        name: {"from": before.get(name), "to": after.get(name)}
        for name in sorted({*before, *after})
        if before.get(name) != after.get(name)
    }
