"""Limits on how often something may be tried. They are counted in Postgres, so every replica shares them."""

import math
from dataclasses import dataclass
from datetime import timedelta

from app.core.ids import hashed
from app.core.refusals import Code, Refusal
from app.db.sql import Database

_TAKE = """
    INSERT INTO throttles AS t VALUES (%(key)s, %(count)s, dibs_now() + %(window)s)
    ON CONFLICT (key) DO UPDATE SET
        used = CASE WHEN t.resets_at > excluded.resets_at - %(window)s THEN t.used + excluded.used
                    ELSE excluded.used END,
        resets_at = CASE WHEN t.resets_at > excluded.resets_at - %(window)s THEN t.resets_at
                         ELSE excluded.resets_at END
    RETURNING used, resets_at - dibs_now() AS wait"""


@dataclass(frozen=True, slots=True)
class _Count:
    used: int
    wait: timedelta


@dataclass(frozen=True, slots=True)
class Limit:
    what: str
    """A plural, for the refusal: "sign-in attempts"."""
    most: int
    window: timedelta

    def take(self, sql: Database, whose: str, count: int = 1) -> int:
        """Returns how many of `count` fit; refuses if none do. Use `database()`: a rollback would undo the count."""
        row = sql.only(_Count, _TAKE, key=self._key(whose), count=count, window=self.window)
        granted = min(count, self.most - (row.used - count))
        if granted > 0:
            return granted
        seconds = max(1, math.ceil(row.wait.total_seconds()))
        wait = f"{math.ceil(seconds / 60)} minutes" if seconds > 60 else f"{seconds} s"
        raise Refusal(Code.RATE_LIMITED, f"Too many {self.what}.", f"Try again in {wait}.", retryAfterSeconds=seconds)

    def give_back(self, sql: Database, whose: str) -> None:
        """Uncount a try that succeeded."""
        sql.run("UPDATE throttles SET used = used - 1 WHERE key = %(key)s AND used > 0", key=self._key(whose))

    def _key(self, whose: str) -> bytes:
        return hashed(f"{self.what}\n{whose}")
