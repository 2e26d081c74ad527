"""Every label in use. The search index keeps a row for each label of each task, so that listing them reads few."""

from app.db.sql import Sql, Transaction

_COPY = """old_labels AS (
    DELETE FROM task_labels l WHERE workspace_id = %(ws)s AND task = {0}
    AND NOT (SELECT labels @> ARRAY[l.label] FROM tasks WHERE workspace_id = %(ws)s AND number = l.task)
), new_labels AS (
    INSERT INTO task_labels (workspace_id, task, label)
    SELECT workspace_id, number, unnest(labels) FROM tasks WHERE workspace_id = %(ws)s AND number = {0}
    ON CONFLICT DO NOTHING)"""
COPY_OF_ONE_TASK = _COPY.format("%(task)s")
"""For the WITH of a statement that has `%(task)s`."""

_NEXT = """SELECT l.label FROM task_labels l WHERE l.workspace_id = %(ws)s AND l.label > {}
    AND (SELECT trashed_at IS NULL FROM tasks WHERE workspace_id = %(ws)s AND number = l.task)
    ORDER BY l.label LIMIT 1"""
# It steps through the index from one label to the next, past all the other tasks that have each.
_IN_USE = f"""WITH RECURSIVE found(label) AS (
    SELECT ({_NEXT.format("''")})
    UNION ALL SELECT ({_NEXT.format("found.label")}) FROM found WHERE found.label IS NOT NULL
) SELECT label FROM found"""


def labels_in_use(r: Sql) -> list[str]:
    """On any task that is not in the trash."""
    return r.values(str, _IN_USE)


def copy_from_tasks(c: Transaction, numbers: list[int]) -> None:
    c.defer(f"WITH {_COPY.format('ANY(%(numbers)s::int[])')} SELECT", numbers=numbers)
