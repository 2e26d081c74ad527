"""Every kind of line in history."""

from enum import StrEnum, auto


class Happened(StrEnum):
    # Tasks
    CREATED = auto()
    UPDATED = auto()
    MOVED = auto()
    COMMENTED = auto()
    TRASHED = auto()
    RESTORED = auto()
    ARCHIVED = auto()
    PURGED = auto()
    REFUSED = auto()
    WARNED = auto()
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
    # The Inbox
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
    # The workspace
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
