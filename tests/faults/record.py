"""What the database holds, read straight from its tables in one snapshot."""

from dataclasses import dataclass

from redis import Redis

_EVENTS = """SELECT seq, 'T-' || task AS task, type, actor, extract(epoch FROM at)::float AS at,
                    coalesce(data, '{}') AS data FROM events WHERE workspace_id = %(ws)s ORDER BY seq"""
_TASKS = "SELECT 'T-' || number AS id, state, scope, run_id FROM tasks WHERE workspace_id = %(ws)s"
_RUNS = "SELECT id, execution_id, ttl_seconds FROM runs WHERE workspace_id = %(ws)s"
_ITEMS = "SELECT id, 'T-' || task AS task FROM items WHERE workspace_id = %(ws)s AND settled_at IS NULL"
_COMMENTS = "SELECT body FROM comments WHERE workspace_id = %(ws)s"
_FILES = """SELECT name, (SELECT md5(string_agg(data, '' ORDER BY position)) FROM file_chunks WHERE file_id = files.id)
            FROM files WHERE workspace_id = %(ws)s AND task IS NOT NULL"""
_UPTIME = "SELECT extract(epoch FROM since)::float AS since, extract(epoch FROM until)::float AS until FROM uptime"
# Reminders lie further ahead than any retry.
_UNDER_WAY = """SELECT EXISTS (SELECT FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL)
    OR EXISTS (SELECT FROM tasks WHERE workspace_id = %(ws)s AND approved_step IS NOT NULL)
    OR EXISTS (SELECT FROM items WHERE workspace_id = %(ws)s AND snoozed_until IS NOT NULL)
    OR EXISTS (SELECT FROM outbox WHERE workspace_id = %(ws)s AND run_at < now() + interval '3 minutes')"""


@dataclass
class Record:
    events: list
    tasks: list
    runs: list
    open_items: list
    comments: list
    files: list
    uptime: list

    def was_serving(self, since, until):
        return any(row.since <= since and until <= row.until for row in self.uptime)


def read_record(cluster, workspace):
    with cluster.connect() as connection, connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        queries = (_EVENTS, _TASKS, _RUNS, _ITEMS, _COMMENTS, _FILES, _UPTIME)
        return Record(*(connection.execute(query, {"ws": workspace}).fetchall() for query in queries))


def is_at_rest(cluster, workspace):
    """No deadline is ahead, and the workers have nothing left to do."""
    with cluster.connect() as connection, Redis.from_url(cluster.services.redis_url) as redis:
        return not redis.llen("rq:queue:dibs") and not connection.execute(_UNDER_WAY, {"ws": workspace}).fetchone()[0]
