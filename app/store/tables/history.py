"""What was done and said. Names are copied in, so that history outlives those who made it."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, Index
from sqlalchemy.dialects.postgresql import TSVECTOR
from sqlalchemy.orm import Mapped, mapped_column

from app.store.tables.base import Base, Json, Key, Ref, WorkspaceId, of_task, one_of, partial


class Event(Base):
    __tablename__ = "events"
    __table_args__ = (partial("events_of_task", "task", "workspace_id", "seq", where="task IS NOT NULL"),)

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
    run_id: Mapped[Ref | None]  # Written under this run's lease, so no news to it.
    author_id: Mapped[Ref | None]
    author: Mapped[str]
    body: Mapped[str]
    created_at: Mapped[datetime]


class Memory(Base):
    __tablename__ = "memories"
    __table_args__ = (
        one_of("kind", "decision", "learning"),
        Index("memories_by_age", "workspace_id", "created_at"),
    )

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId]
    project_id: Mapped[Ref | None] = mapped_column(ForeignKey("projects.id"))
    task: Mapped[int | None]
    kind: Mapped[str]
    trigger: Mapped[str | None]  # When it applies.
    content: Mapped[str]
    author: Mapped[str]
    created_at: Mapped[datetime]


class SearchText(Base):
    """Apart from tasks, so that claiming a task never rewrites the word index."""

    __tablename__ = "search_texts"
    __table_args__ = (Index("search_texts_words", "words", postgresql_using="gin"),)

    workspace_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    kind: Mapped[Key]  # task, receipt, comment or memory
    ref: Mapped[Key]  # The id of that task, run, comment or memory.
    task: Mapped[int | None]
    words: Mapped[str] = mapped_column(TSVECTOR)
