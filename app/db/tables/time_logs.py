"""Time that people say they spent. An agent's time is its runs."""

from datetime import date

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Key, Now, Ref, of_task


class TimeLog(Base):
    __tablename__ = "time_logs"
    __table_args__ = (
        of_task(),
        Index("time_logs_of_task", "task", "workspace_id"),
        Index("time_logs_by_day", "workspace_id", "day"),
    )

    id: Mapped[Key]
    workspace_id: Mapped[int] = mapped_column(BigInteger)
    task: Mapped[int]
    author_id: Mapped[Ref | None]
    author: Mapped[str]
    minutes: Mapped[int]
    day: Mapped[date]  # In the workspace's time zone.
    note: Mapped[str | None]
    created_at: Mapped[Now]
