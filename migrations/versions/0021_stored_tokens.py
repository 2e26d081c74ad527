"""Remove Dibs's own tokens from the text that release 0.1.0 stored."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"

# `OWN_TOKEN` as it was at this revision. JSON doubles the backslash that Markdown puts before an underscore.
_TOKEN = (
    r"dibs\\{0,2}_(?:[a-z]{1,12}\\{0,2}_)?[0-9a-f]{48}"
    r"|(?:(?<![A-Za-z])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;][0-9]{1,2}m))lt\\{0,2}_[0-9a-f]{40}"
    r"|whsec\\{0,2}_[A-Za-z0-9+/]{43}="
    r"|/(?:welcome|sign-in|reset|join)/[0-9a-f]{48}(?![0-9a-f])"
    r"|dibs_[0-9a-f]{8}(?:_[0-9]{1,5})?=(?:[0-9a-f]{32}\.)?[0-9a-f]{48}"
)
# Every token has this, and it is far quicker to look for.
_ANY_TOKEN = "[0-9a-f]{40}|whsec"
_TABLES = (
    *("tasks", "comments", "runs", "items", "events", "memories", "projects", "sprints", "time_logs", "origins"),
    "webhook_deliveries",
)
_COLUMNS = """SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = CAST(:table AS regclass) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
      AND format_type(atttypid, atttypmod) IN ('text', 'text[]', 'jsonb')"""
_REINDEX = """INSERT INTO outbox (id, workspace_id, kind, payload)
    SELECT 'job_reindex_' || id, id, 'reindex', '{}' FROM workspaces ON CONFLICT DO NOTHING"""


def upgrade() -> None:
    database, changed = op.get_bind(), 0
    for table in _TABLES:
        for column, kind in database.execute(sa.text(_COLUMNS), {"table": table}).all():
            cleaned = f"""regexp_replace("{column}"::text, :token, '[secret removed]', 'g')"""
            if kind == "text[]":
                each = "regexp_replace(each, :token, '[secret removed]', 'g')"
                cleaned = f'ARRAY(SELECT {each} FROM unnest("{column}") each)'
            statement = f"""UPDATE {table} SET "{column}" = CAST({cleaned} AS {kind})
                WHERE CASE WHEN "{column}"::text ~ :any THEN "{column}"::text ~ :token END"""
            changed += database.execute(sa.text(statement), {"token": _TOKEN, "any": _ANY_TOKEN}).rowcount
    if changed:
        op.execute(_REINDEX)
