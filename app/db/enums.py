"""The states and kinds that rows can have. Each is stored, and sent to callers, as its lowercase word."""

from enum import StrEnum, auto


class Word(StrEnum):
    def __repr__(self) -> str:
        """Quoted like a string, so that a tuple of them can be written into SQL: `f"state IN {AWAITING}"`."""
        return repr(self.value)


class State(Word):
    """Where a task is in its life."""

    BACKLOG = auto()
    TODO = auto()
    DOING = auto()
    WAITING = auto()
    VERIFYING = auto()
    REVIEW = auto()
    LANDING = auto()
    DONE = auto()
    DROPPED = auto()


class ColumnKind(Word):
    BACKLOG = auto()
    TODO = auto()
    DOING = auto()
    DONE = auto()


class Priority(Word):
    URGENT = auto()
    HIGH = auto()
    MEDIUM = auto()
    LOW = auto()


class AssignedBy(Word):
    """How a task got its assignee, which decides whether the assignment lasts."""

    PERSON = auto()
    AGENT = auto()
    DRAG = auto()
    CLAIM = auto()


class FollowUp(Word):
    """Why a task is first in the queue."""

    ANSWER = auto()
    REWORK = auto()
    STEP = auto()
    RETRY = auto()
    CHECK = auto()  # Its patch failed a check.
    CONFLICT = auto()  # Its patch conflicts with the trunk.
    PATCH = auto()  # It was accepted, but its runner was lost before it sent a patch to land.


class Ending(Word):
    """How a run ended."""

    COMPLETED = auto()
    RELEASED = auto()
    EXPIRED = auto()
    FORCED = auto()
    TAKEN_OVER = auto()


class ItemKind(Word):
    QUESTION = auto()
    REVIEW = auto()
    STUCK = auto()
    ALERT = auto()  # About no task, such as a runner's own fault.


class Verdict(Word):
    """How an Inbox item was settled."""

    ANSWER = auto()
    ACCEPT = auto()
    REWORK = auto()
    RETRY = auto()
    DONE = auto()
    DROP = auto()
    CLOSED = auto()  # By the agent that asked.
    WITHDRAWN = auto()  # By nobody: the task moved on.


class LandMode(Word):
    """How an accepted patch reaches the trunk."""

    OFF = auto()
    LOCAL = auto()
    PUSH = auto()
    PULL_REQUEST = "pull-request"


class DiffView(Word):
    WHOLE = auto()
    SINCE_REVIEW = auto()  # From the head that a person last reviewed.


class FileStatus(Word):
    ADDED = auto()
    MODIFIED = auto()
    RENAMED = auto()
    DELETED = auto()


class SprintState(Word):
    PLANNED = auto()
    ACTIVE = auto()
    COMPLETED = auto()


class MemoryKind(Word):
    DECISION = auto()
    LEARNING = auto()


class ActorKind(Word):
    MEMBER = auto()
    CONNECTION = auto()


class Role(Word):
    OWNER = auto()
    MEMBER = auto()
    VIEWER = auto()


class FileOwner(Word):
    """What a file is attached to."""

    TASK = auto()
    COMMENT = auto()
    RECEIPT = auto()
    NOTE = auto()


class FileVariant(Word):
    """A file as it was stored, or a smaller copy of an image."""

    ORIGINAL = auto()
    PREVIEW = auto()
    MODEL = auto()


class UploadState(Word):
    NEW = auto()
    WAITING = auto()
    PREVIEWED = auto()
    IMPORTED = auto()
    REFUSED = auto()


class PersonalTopic(Word):
    MENTION = auto()
    ASSIGNMENT = auto()
    COMMENT = auto()
