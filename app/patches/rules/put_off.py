"""A failed check sends a task back with no person involved. A review that its patch needed is then still due."""

from app.db.tables.patches import Patch
from app.db.transactions import Reading
from app.inbox.rules.news import LAST_ACCEPTANCE

_PUT_OFF = f"""
    SELECT reason FROM runs r, jsonb_array_elements_text(r.review->'reasons') reason
    WHERE r.id = %(run)s AND reason IN ('receipt', 'review_path', 'secret') AND EXISTS (
        SELECT FROM events WHERE task = %(task)s AND workspace_id = %(ws)s AND type = 'check_failed'
            AND seq > {LAST_ACCEPTANCE})"""


def reasons_put_off(r: Reading, patch: Patch | None) -> list[str]:
    """`patch` is the last that a runner sent for the task."""
    return r.values(str, _PUT_OFF, run=patch.run_id, task=patch.task) if patch and patch.sent_back else []
