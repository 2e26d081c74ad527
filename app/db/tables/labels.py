"""Labels, a row each."""

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Key, of_task


class TaskLabel(Base):
    """A copy of `tasks.labels`, from which a workspace's labels can be listed without reading its tasks."""

    __tablename__ = "task_labels"
    __table_args__ = (of_task(), Index("task_labels_by_name", "workspace_id", "label"))

    task: Mapped[int] = mapped_column(primary_key=True)
    workspace_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    label: Mapped[Key]
