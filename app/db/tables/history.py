"""What was done and said. Names are copied in, so that history outlives those who made it."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, Index, text
from sqlalchemy.dialects.postgresql import TSVECTOR
from sqlalchemy.orm import Mapped, mapped_column

from app.db.enums import MemoryKind
from app.db.tables.base import Base, Json, Key, Off, Ref, WorkspaceId, of_task, one_of, partial

# Refused writes and overrides. Queries repeat it word for word, which is what lets Postgres use its index.
AUDITED = "(type IN ('refused', 'warned', 'force_released') OR data ->> 'override' = 'true')"
# A memory's project, or for the workspace's own, nothing. Queries repeat this too.
MEMORY_OF = "coalesce(project_id, '')"
# New words wait in a list of this many kB. Short, it is quick for a search to read and for a write to merge.
_PENDING = {"gin_pending_list_limit": 64}


class Event(Base):
    __tablename__ = "events"
    __table_args__ = (
        partial("events_of_task", "task", "workspace_id", "seq", where="task IS NOT NULL"),
        partial("events_audited", "workspace_id", "at", where=AUDITED),
    )

    workspace_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    seq: Mapped[int] = mapped_column(BigInteger, primary_key=True)  # Commit order, with no gaps.
    task: Mapped[int | None]
    type: Mapped[str]
    actor_id: Mapped[Ref | None]
    actor: Mapped[str]
    at: Mapped[datetime]
    data: Mapped[Json | None]


class Comment(Base):
    __tablename__ = "comments"
    __table_args__ = (of_task(), Index("comments_of_task", "task", "workspace_id", "seq"))

    id: Mapped[Key]
    workspace_id: Mapped[int] = mapped_column(BigInteger)
    task: Mapped[int]
    seq: Mapped[int] = mapped_column(BigInteger)  # Orders comments as history does.
    run_id: Mapped[Ref | None]  # The run under whose lease it was written. It is not delivered to that run.
    author_id: Mapped[Ref | None]
    author: Mapped[str]
    body: Mapped[str]
    created_at: Mapped[datetime]


class Memory(Base):
    __tablename__ = "memories"
    __table_args__ = (
        one_of("kind", *MemoryKind),
        Index("memories_by_age", "workspace_id", "created_at"),
        Index("memories_of_project", "workspace_id", text(MEMORY_OF), "created_at"),
        partial("memories_decided", "workspace_id", text(MEMORY_OF), "created_at", where="kind = 'decision'"),
        Index("memories_by_content", text("md5(content)"), "workspace_id"),
        partial("memories_of_task", "task", "workspace_id", where="task IS NOT NULL"),
    )

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId]
    project_id: Mapped[Ref | None] = mapped_column(ForeignKey("projects.id"))
    task: Mapped[int | None]
    kind: Mapped[MemoryKind]
    trigger: Mapped[str | None]  # When it applies.
    content: Mapped[str]
    by_person: Mapped[Off]  # From the credential, since a name proves nothing.
    author: Mapped[str]
    created_at: Mapped[datetime]


class MemoryStem(Base):
    """What a memory is about, so that a task that only resembles it finds it."""

    __tablename__ = "memory_stems"
    __table_args__ = (
        Index(
            "memory_stems_best",
            *("workspace_id", "stem", "scope", "in_trigger", "created_at"),
            postgresql_include=["memory_id"],
        ),
    )

    memory_id: Mapped[Key] = mapped_column(ForeignKey("memories.id", ondelete="CASCADE"))
    stem: Mapped[Key]
    workspace_id: Mapped[int] = mapped_column(BigInteger)
    scope: Mapped[Ref]  # The memory's MEMORY_OF.
    in_trigger: Mapped[bool]
    created_at: Mapped[datetime]


class SearchText(Base):
    """Apart from tasks, so that claiming a task never rewrites the word index."""

    __tablename__ = "search_texts"
    __table_args__ = (Index("search_texts_words", "words", postgresql_using="gin", postgresql_with=_PENDING),)

    workspace_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    task: Mapped[int] = mapped_column(primary_key=True)  # 0 for a memory.
    ref: Mapped[Key]  # The id of the task, run, comment or memory.
    kind: Mapped[str]  # task, receipt, comment or memory
    words: Mapped[str] = mapped_column(TSVECTOR)
