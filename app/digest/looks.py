"""When a person last looked at their digest."""

from datetime import datetime, timedelta

from app.db.sql import database
from app.db.transactions import Reading

FIRST_PERIOD = timedelta(days=1)
# Coming back this soon, as after answering a question, is the same look, so the page does not empty under them.
SAME_LOOK = timedelta(minutes=30)

_LOOK = """INSERT INTO digest_looks AS l (member_id, since, looked_at) VALUES (%(member)s, %(since)s, %(at)s)
    ON CONFLICT (member_id) DO UPDATE
    SET since = excluded.since, looked_at = greatest(l.looked_at, excluded.looked_at)"""
_SINCE = """SELECT CASE WHEN looked_at > %(recently)s THEN since ELSE looked_at END
    FROM digest_looks WHERE member_id = %(member)s"""


def last_look(r: Reading) -> datetime:
    """Of the caller, or for an agent, of its person."""
    return r.value(datetime, _SINCE, member=r.actor.member_id, recently=r.now - SAME_LOOK) or r.now - FIRST_PERIOD


def record_look(member_id: str, since: datetime, at: datetime) -> None:
    """It is the person's own mark and no change to the workspace, so it takes no lock and leaves no event."""
    with database() as sql:
        sql.run(_LOOK, member=member_id, since=since, at=at)
