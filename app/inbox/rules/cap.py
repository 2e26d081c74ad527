"""The cap on what waits for people."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from app.core.refusals import Code, Refusal
from app.core.replies import Reply
from app.db.tables.tasks import ON_BOARD
from app.db.transactions import Reading
from app.inbox.rules.items import REVIEW_MINUTES
from app.tasks.rules.loading import PROJECT_NEEDS_REVIEW

ITEMS_ALONE = 5
ITEMS_TOGETHER = 10
ALLOWED_WHEN_FULL = ["get_my_work", "report_progress", "request_input", "complete_task", "release_task"]

REVIEW_FORESEEN = f"""(t.needs_review OR {PROJECT_NEEDS_REVIEW}
    OR coalesce(t.verification @> '[{{"type": "human_checklist"}}]', false))"""

_WAITING = """
    SELECT count(task) AS items, count(alert_key) AS alerts, coalesce(sum(minutes), 0) AS minutes,
        min(created_at) AS oldest,
        (SELECT count(*) FROM actors WHERE workspace_id = %(ws)s AND kind = 'member' AND removed_at IS NULL
         AND role <> 'viewer') AS people
    FROM items WHERE workspace_id = %(ws)s AND settled_at IS NULL AND snoozed_until IS NULL
"""
_RESERVED = f"""
    SELECT count(*) AS items, coalesce(sum(coalesce(t.review_minutes, {REVIEW_MINUTES})), 0) AS minutes
    FROM tasks t WHERE t.workspace_id = %(ws)s AND t.state IN ('doing', 'waiting', 'verifying') AND {ON_BOARD}
      AND (t.run_id IS NOT NULL OR t.state = 'verifying') AND {REVIEW_FORESEEN}
      AND (SELECT step FROM runs WHERE (task, workspace_id, fencing) = (t.number, t.workspace_id, t.fencing)) IS NULL
"""


@dataclass(frozen=True, slots=True)
class _Load:
    items: int
    minutes: int


@dataclass(frozen=True, slots=True)
class _Waiting(_Load):
    alerts: int
    oldest: datetime | None
    people: int


class Cap:
    """How full the Inbox is. It reads on demand, so use it inside the transaction that made it."""

    def __init__(self, r: Reading) -> None:
        self._r = r
        self._ask = r.ahead(_Waiting, _WAITING)
        self.minutes_limit = r.workspace.cap_minutes

    @cached_property
    def _waiting(self) -> _Waiting:
        return self._ask()[0]

    @property
    def items(self) -> int:
        return self._waiting.items

    @property
    def badge(self) -> int:
        """All that waits, with the alerts that the cap does not count."""
        return self._waiting.items + self._waiting.alerts

    @property
    def minutes(self) -> int:
        return self._waiting.minutes

    @property
    def oldest_age(self) -> int:
        return int((self._r.now - (self._waiting.oldest or self._r.now)).total_seconds())

    @property
    def limit(self) -> int:
        return self._r.workspace.cap_items or (ITEMS_TOGETHER if self._waiting.people > 1 else ITEMS_ALONE)

    @cached_property
    def reserved(self) -> tuple[int, int]:
        """The places and minutes held by work under way that is known to need review."""
        row = self._r.only(_Load, _RESERVED)
        return row.items, row.minutes

    @property
    def full(self) -> bool:
        return self._reached(0, 0)

    @property
    def has_room(self) -> bool:
        """Whether one more foreseen review may start."""
        return not self._reached(*self.reserved)

    def _reached(self, items: int, minutes: int) -> bool:
        return self.items + items >= self.limit or self.minutes + minutes >= self.minutes_limit

    def describe(self) -> Reply:
        return {
            "queueSize": self.items,
            "reserved": self.reserved[0],
            "limit": self.limit,
            "reviewMinutes": self.minutes,
            "reviewMinutesLimit": self.minutes_limit,
            "oldestAgeSeconds": self.oldest_age,
        }

    def refusal(self) -> Refusal:
        why = "is full" if self.full else "has no room for another review"
        return Refusal(
            Code.ATTENTION_QUEUE_FULL,
            f"The people's Inbox {why}, so no new work starts.",
            "Finish what you hold. Then tell your user that the Inbox needs them, or wait with waitSeconds.",
            **self.describe(),
            allowedCalls=ALLOWED_WHEN_FULL,
        )
