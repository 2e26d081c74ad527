"""The jobs. RQ may run any of them twice, so each is safe to repeat."""

from app.rules.deadlines import catch_up
from app.store import signals
from app.store.sql import database


def sweep() -> None:
    """Apply deadlines that no call has, so that people hear of them."""
    with database() as sql:
        behind = sql.all("SELECT id FROM workspaces WHERE next_due_at <= dibs_now()")
    for workspace in behind:
        catch_up(workspace.id)
    signals.flush()
