"""Runs' logs. They are written without the workspace's lock, and make no events."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Json, Key, Off


class RunLog(Base):
    __tablename__ = "run_logs"

    run_id: Mapped[Key] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    workspace_id: Mapped[int] = mapped_column(BigInteger, index=True)
    task: Mapped[int]
    last_part: Mapped[int]  # As its runner numbers them, so that a part that is sent twice is stored once.
    size: Mapped[int] = mapped_column(BigInteger)  # In bytes, with all that has been left out.
    last_line: Mapped[str | None]
    updated_at: Mapped[datetime]
    finished: Mapped[Off]


class LogPart(Base):
    """The entries that came in one request. A gap between one part's end and the next one's start was left out."""

    __tablename__ = "log_parts"

    run_id: Mapped[Key] = mapped_column(ForeignKey("run_logs.run_id", ondelete="CASCADE"))
    ends_at: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    starts_at: Mapped[int] = mapped_column(BigInteger)
    workspace_id: Mapped[int] = mapped_column(BigInteger, index=True)
    task: Mapped[int]
    entries: Mapped[list[Json]]
