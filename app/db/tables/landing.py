"""The branches that patches land on."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Key, Off, Ref, Words, WorkspaceId, Zero


class Trunk(Base):
    """It has room for one lease, so one landing at a time can move it."""

    __tablename__ = "trunks"

    workspace_id: Mapped[WorkspaceId] = mapped_column(primary_key=True)
    key: Mapped[Key]  # See `trunk_key`.

    fencing: Mapped[Zero]  # Landings so far.
    landing_id: Mapped[Ref | None]  # The live one, which the next four describe.
    runner_id: Mapped[Ref | None]
    holder: Mapped[str | None]
    expires_at: Mapped[datetime | None]
    run_ids: Mapped[Words]  # Whose patches it was given.

    failing_commit: Mapped[str | None]  # The trunk fails its check there, with no patch merged in.
    checked_again: Mapped[Off]  # Since a person dismissed the alert that says so.
