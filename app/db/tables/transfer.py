"""Files on their way in, and where imported tasks came from."""

from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db.enums import UploadState
from app.db.tables.base import Base, Json, Key, Now, Ref, Words, WorkspaceId, Zero, of_task, one_of


class Upload(Base):
    """One file to import. The row is kept for a day, and the file only while it may still be needed."""

    __tablename__ = "uploads"
    __table_args__ = (
        one_of("state", *UploadState),
        Index("uploads_of_workspace", "workspace_id"),
    )

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId]
    actor_id: Mapped[Ref]
    name: Mapped[str | None]  # Set by the page, which comes back to the file with other options.
    file: Mapped[bytes | None] = mapped_column(deferred=True)
    is_large: Mapped[bool]
    options: Mapped[Json]
    state: Mapped[UploadState]
    percent: Mapped[Zero]
    result: Mapped[Json | None]  # The report, or the refusal.
    written: Mapped[Json | None]  # Set as its tasks commit: those that search has yet to index.
    created_at: Mapped[Now]

    if TYPE_CHECKING:  # Added to the row by `transfer.uploads.find`.
        has_file: bool


class Origin(Base):
    """What an import last gave a task, so that the next can tell the source's changes from edits made here."""

    __tablename__ = "origins"
    __table_args__ = (of_task(),)

    workspace_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    task: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[Key]
    ref: Mapped[str]
    aliases: Mapped[Words]
    first_imported_at: Mapped[datetime]  # Shared by the tasks of one file.
    fields: Mapped[Json]
    extras: Mapped[Words]  # The links and comments that it has been given.
