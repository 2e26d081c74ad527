"""Attached files. Neither a file's name nor its bytes ever change."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db.enums import FileOwner, FileVariant
from app.db.tables.base import Base, Key, Ref, WorkspaceId, of_task, partial


class File(Base):
    """It is stored first, without the workspace's lock, and gets its task in a second, quick step."""

    __tablename__ = "files"
    __table_args__ = (
        of_task(),
        Index("files_of_task", "task", "workspace_id", "created_at"),
        Index("files_sizes", "workspace_id", postgresql_include=["size"]),
        partial("files_of_comment", "comment_id", where="comment_id IS NOT NULL"),
    )

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId]
    task: Mapped[int | None]  # None while it is only uploaded. Nobody but its author can see it then.
    attached_to: Mapped[FileOwner]
    comment_id: Mapped[Ref | None]
    run_id: Mapped[Ref | None]  # The run whose receipt it goes with.

    name: Mapped[str]
    size: Mapped[int]
    sha256: Mapped[str]
    media_type: Mapped[str]  # Told from its bytes, never taken from the sender.
    encoding: Mapped[str | None]  # Only text has one.
    width: Mapped[int | None]  # Only an image has these.
    height: Mapped[int | None]
    secrets_removed: Mapped[int]

    author_id: Mapped[Ref | None]
    author: Mapped[str]
    created_at: Mapped[datetime]


class FileChunk(Base):
    """A piece of a file, or of a smaller copy of an image. Nothing reads or writes more than a few at once."""

    __tablename__ = "file_chunks"

    file_id: Mapped[Key] = mapped_column(ForeignKey("files.id", ondelete="CASCADE"))
    variant: Mapped[FileVariant] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    workspace_id: Mapped[WorkspaceId] = mapped_column(index=True)
    data: Mapped[bytes]
