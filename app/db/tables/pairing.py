"""Codes that sign a phone in."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Ref


class PairingCode(Base):
    """A device shows one code at a time, and signing the device out voids it."""

    __tablename__ = "pairing_codes"

    device_id: Mapped[Ref] = mapped_column(ForeignKey("devices.id", ondelete="CASCADE"), primary_key=True)
    hash: Mapped[bytes] = mapped_column(unique=True)
    workspace_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("workspaces.id", ondelete="SET NULL"))
    expires_at: Mapped[datetime]
    spent_by: Mapped[str | None]  # The phone's name, for the page that showed the code.
