"""When Dibs was serving, so that a lease is not lost for an outage that was not its holder's fault."""

from datetime import datetime

from app.db.sql import Database, Sql

PULSE_SECONDS = 1.0
GAP_SECONDS = 3.0

_PULSE = """
    WITH latest AS (SELECT since, until FROM uptime ORDER BY since DESC LIMIT 1),
    extended AS (
        UPDATE uptime u SET until = dibs_now() FROM latest
        WHERE u.since = latest.since AND latest.until > dibs_now() - make_interval(secs => %(gap)s) RETURNING 1)
    INSERT INTO uptime SELECT dibs_now(), dibs_now() WHERE NOT EXISTS (SELECT FROM extended)
    ON CONFLICT DO NOTHING
"""


def pulse(sql: Database, gap: float = GAP_SECONDS) -> None:
    """Record that a server is serving. A silence longer than `gap` was an outage."""
    sql.run(_PULSE, gap=gap)


def served_from(sql: Sql, moment: datetime) -> datetime | None:
    """`moment` if Dibs was serving then; otherwise when it came back, or None if it has not."""
    since = sql.value(
        datetime,
        """SELECT min(since) FROM uptime
           WHERE until >= %(moment)s OR until > dibs_now() - make_interval(secs => %(gap)s)
                 AND since = (SELECT max(since) FROM uptime)""",
        moment=moment,
        gap=GAP_SECONDS,
    )
    return since and max(since, moment)
