"""What a way of telling people must provide.

A channel is a folder beside this file. Its `channel.py` marks one function with `@channel`, which leaves outbox rows,
and another with `@handles`, which sends one. Every module here is imported at start, so nothing else lists it.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from app.db.sql import Transaction
from app.notify.notices import Notice
from app.notify.preferences import Recipient


@dataclass(frozen=True, slots=True)
class Announcement:
    workspace_id: int
    notice: Notice
    audience: list[Recipient]
    """The people who chose to hear of it."""
    returned: bool
    """It is back from a snooze."""
    now: datetime
    not_before: datetime
    """The earliest that a person may be disturbed for it. By then it may no longer wait, so look again."""

    @property
    def waiting_since(self) -> datetime:
        return self.now if self.returned else self.notice.at


class Channel(Protocol):
    def __call__(self, sql: Transaction, announcement: Announcement, /) -> list[str]:
        """Add outbox rows, and send nothing yet. Returns the ids of those that a worker should look at now."""


CHANNELS: list[Channel] = []


def channel(queue: Channel) -> Channel:
    CHANNELS.append(queue)
    return queue
