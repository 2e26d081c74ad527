"""Forgetting credentials that can no longer be used."""

from app.accounts.devices import IDLE_LIMIT
from app.db.outbox import chore
from app.db.sql import database

_DEAD = (
    "links WHERE expires_at < dibs_now()",
    "invitations WHERE expires_at < dibs_now()",
    "throttles WHERE resets_at < dibs_now()",
    f"devices WHERE seen_at < dibs_now() - interval '{IDLE_LIMIT.days} days'",
    "oauth_codes WHERE expires_at < dibs_now()",
    "oauth_refresh_tokens WHERE expires_at < dibs_now()",
    # A token made by hand stays, so that its connection can say when it expired.
    "tokens WHERE expires_at < dibs_now() AND actor_id IN (SELECT actor_id FROM oauth_grants)",
    """oauth_clients o WHERE created_at < dibs_now() - interval '7 days'
       AND NOT EXISTS (SELECT FROM oauth_grants WHERE client_id = o.id)
       AND NOT EXISTS (SELECT FROM oauth_codes WHERE client_id = o.id)""",
)


@chore
def forget_dead_credentials() -> None:
    with database() as sql:
        for rows in _DEAD:
            sql.run(f"DELETE FROM {rows}")
