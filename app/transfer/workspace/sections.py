"""What an export holds: a section for each table, with its columns in camelCase."""

from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Column

from app.db.tables.base import Base
from app.db.tables.files import File, FileChunk
from app.db.tables.history import Comment, Event, Memory
from app.db.tables.logs import LogPart, RunLog
from app.db.tables.patches import Patch, PatchFile
from app.db.tables.runs import Item, Run
from app.db.tables.tasks import Dependency, Project, Sprint, Task
from app.db.tables.time_logs import TimeLog
from app.db.tables.transfer import Origin

FORMAT = "dibs-workspace"
VERSION = 1
SOURCE = "Dibs"

# An execution id gets a live run's lease token back, and a runner's id is part of its key.
_SECRET = {"execution_id", "runner_id"}
_DERIVED = {"workspace_id", "blockers", "open_subtasks", "blocked_by_ancestor", "resource_keys", "repo_key"}
_DERIVED |= {"is_postponed", "next_copy_at"}
_DERIVED |= {"repo_set_by", "repo_set_at"}  # Whoever imports a project sets its repository.


@dataclass(frozen=True)
class Section:
    name: str
    table: type[Base]
    order: str
    where: str = "true"
    rows_at_once: int = 2000

    @cached_property
    def columns(self) -> list[Column[object]]:
        columns = Base.metadata.tables[self.table.__tablename__].c
        return [column for column in columns if column.name not in _SECRET | _DERIVED and column.computed is None]


_CHUNKS_IN_ORDER = "(SELECT (task, created_at, name, id) FROM files WHERE id = file_id), variant, position"
# A row comes after those that it refers to.
SECTIONS = (
    Section("projects", Project, "created_at, name, id"),
    Section("sprints", Sprint, "created_at, name, id"),
    Section("tasks", Task, "number"),
    Section("dependencies", Dependency, "task, depends_on"),
    Section("comments", Comment, "seq, id"),
    Section("runs", Run, "task, fencing"),
    Section("patches", Patch, "task, fencing"),
    Section("patchFiles", PatchFile, "task, run_id, view, position"),
    Section("files", File, "task, created_at, name, id", "task IS NOT NULL"),
    Section("logs", RunLog, "task, updated_at, run_id"),
    Section("logParts", LogPart, "task, run_id, ends_at"),
    Section("inboxItems", Item, "seq, id", "task IS NOT NULL"),  # An alert is about this server.
    Section("timeLogs", TimeLog, "created_at, task, id"),
    Section("memories", Memory, "created_at, content, id"),
    Section("origins", Origin, "task, source", f"source <> '{SOURCE}'"),
    Section("events", Event, "seq"),
    # Last, so that a reader can take the rest of a large export without them.
    Section("fileChunks", FileChunk, _CHUNKS_IN_ORDER, "file_id IN (SELECT id FROM files WHERE task IS NOT NULL)", 8),
)

# Every other table that belongs to a workspace, and why it stays behind.
LEFT_OUT = {
    "Secrets": {"tokens", "invitations", "links", "devices", "pairing_codes", "push_subscriptions"},
    "Secrets of OAuth": {"oauth_codes", "oauth_grants", "oauth_refresh_tokens"},
    "A webhook's address is often a secret": {"webhooks", "webhook_deliveries"},
    "Listed by name only, since joining takes an invitation": {"actors", "usage", "notification_preferences"},
    "Notifications, whose causes are in history": {"personal_notices"},
    "A person's own marks": {"digest_looks"},
    "Rebuilt on import": {"search_texts", "memory_stems", "task_labels", "daily_spending"},
    "Work in progress": {"outbox", "idempotency_keys", "uploads", "runners", "trunks"},
}
