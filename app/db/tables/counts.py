"""How often things are done."""

from datetime import date, datetime

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Key


class Throttle(Base):
    """What has been used of one limit. Unlogged, so counting never waits for the disk, and a crash only resets it."""

    __tablename__ = "throttles"
    __table_args__ = ({"prefixes": ["UNLOGGED"]},)

    key: Mapped[bytes] = mapped_column(primary_key=True)
    used: Mapped[int] = mapped_column(BigInteger)
    resets_at: Mapped[datetime]


class Usage(Base):
    """A connection's calls in the month of its latest."""

    __tablename__ = "usage"

    actor_id: Mapped[Key] = mapped_column(ForeignKey("actors.id", ondelete="CASCADE"))
    month: Mapped[date]
    calls: Mapped[int] = mapped_column(BigInteger)
    last_call_at: Mapped[datetime]
