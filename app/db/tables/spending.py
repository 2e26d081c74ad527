"""What runs have cost."""

from datetime import date

from sqlalchemy import BigInteger, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Ref, WorkspaceId


class DailySpending(Base):
    """Totals, kept apart from the runs so that moving or deleting a task gives no budget back."""

    __tablename__ = "daily_spending"
    __table_args__ = (PrimaryKeyConstraint("workspace_id", "day", "project_id", "spender", "instance"),)

    workspace_id: Mapped[WorkspaceId]
    day: Mapped[date]  # In the workspace's time zone.
    project_id: Mapped[Ref]  # Empty for tasks of no project.
    spender: Mapped[str]  # The name of the runner, or else of the connection.
    instance: Mapped[str]  # The runner's, or empty.
    tokens: Mapped[int] = mapped_column(BigInteger)
    cost_usd: Mapped[float]
