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
DEFAULT_MINUTES = 45
PATCHES_BESIDES = 50
ALLOWED_WHEN_FULL = ["get_my_work", "report_progress", "request_input", "complete_task", "release_task"]

REVIEW_FORESEEN = f"""(t.needs_review OR {PROJECT_NEEDS_REVIEW}
    OR coalesce(t.verification @> '[{{"type": "human_checklist"}}]', false))"""

_WAITING = """
    SELECT count(task) AS items, count(alert_key) AS alerts, coalesce(sum(minutes), 0) AS minutes,
        count(*) FILTER (WHERE kind = 'review') AS reviews, min(created_at) AS oldest,
        (SELECT count(*) FROM actors WHERE workspace_id = %(ws)s AND kind = 'member' AND removed_at IS NULL
         AND role <> 'viewer') AS people
    FROM items WHERE workspace_id = %(ws)s AND settled_at IS NULL AND snoozed_until IS NULL
"""
# Without places of their own, a plan that is left for the night would stop after its fifth patch.
_PATCHES_TO_LAND = f"""
    SELECT count(*) AS items, coalesce(sum(minutes), 0) AS minutes FROM (
        SELECT minutes FROM items i
        WHERE workspace_id = %(ws)s AND settled_at IS NULL AND snoozed_until IS NULL AND kind = 'review'
          AND NOT body->'reasons' ?| '{{failed,failed_check,not_checked}}'
          AND (SELECT land <> 'off' AND file_count > 0 FROM patches WHERE run_id = i.run_id)
        ORDER BY seq LIMIT {PATCHES_BESIDES}) patches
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
    reviews: int
    oldest: datetime | None
    people: int


class Cap:
    """How full the Inbox is. It reads on demand, so use it inside the transaction that made it."""

    def __init__(self, r: Reading) -> None:
        self._r = r
        self._ask = r.ahead(_Waiting, _WAITING)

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
        return self._base_limit + self._extra_room.items

    @property
    def minutes_limit(self) -> int:
        return self._r.workspace.cap_minutes + self._extra_room.minutes

    @property
    def _base_limit(self) -> int:
        return self._r.workspace.cap_items or (ITEMS_TOGETHER if self._waiting.people > 1 else ITEMS_ALONE)

    @cached_property
    def _extra_room(self) -> _Load:
        """What patches that wait to land add to the limits. A limit that an owner has set is exact."""
        workspace = self._r.workspace
        if workspace.cap_items or workspace.cap_minutes != DEFAULT_MINUTES or not self._waiting.reviews:
            return _Load(0, 0)
        return self._r.only(_Load, _PATCHES_TO_LAND)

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
        items, minutes = self.items + items, self.minutes + minutes
        if items < self._base_limit and minutes < self._r.workspace.cap_minutes:  # The extra room need not be read.
            return False
        return items >= self.limit or minutes >= self.minutes_limit

    def read_now(self) -> "Cap":
        """For a page, which is drawn after its transaction has ended."""
        self.describe()
        return self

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
