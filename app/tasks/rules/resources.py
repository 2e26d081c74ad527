"""Paths and named things that a task needs alone."""

import posixpath
import re
from dataclasses import dataclass

from app.core.ids import task_id
from app.core.refusals import Code, Refusal
from app.db.tables.tasks import Task
from app.db.transactions import Reading

# The live runs in task `t`'s project that hold something it needs.
HOLDERS = """
    SELECT h.number, held.resource FROM runs live,
        LATERAL (SELECT * FROM tasks WHERE workspace_id = live.workspace_id AND number = live.task LIMIT 1) h,
        unnest(h.resources, h.resource_keys) AS held(resource, key), unnest(t.resource_keys) AS wanted(key)
    WHERE live.workspace_id = t.workspace_id AND live.ended_at IS NULL AND live.task <> t.number
      AND h.project_id IS NOT DISTINCT FROM t.project_id
      AND (starts_with(held.key, wanted.key) OR starts_with(wanted.key, held.key))
"""


@dataclass(frozen=True, slots=True)
class _Holder:
    number: int
    resource: str


def resource_key(resource: str) -> str:
    """Ends in a slash, so that only whole segments match. A glob counts as its literal leading folder."""
    path = resource.replace("\\", "/")
    if glob := re.search(r"[*?\[{]", path):
        path = path[: glob.start()].rpartition("/")[0] or (path if ":" in path[: glob.start()] else "")
    key = posixpath.normpath("/" + path.lstrip("/")).rstrip("/") + "/"
    # A named thing such as db:test is no path, so the repository's root is not its parent.
    return key[1:] if ":" in key.split("/")[1] else key


def resource_conflict(r: Reading, task: Task) -> Refusal | None:
    holder = r.one(
        _Holder,
        f"SELECT x.* FROM tasks t, LATERAL ({HOLDERS}) x WHERE t.workspace_id = %(ws)s AND t.number = %(number)s",
        number=task.number,
    )
    if holder is None:
        return None
    return Refusal(
        Code.RESOURCE_CONFLICT,
        f"The run on {task_id(holder.number)} holds {holder.resource}, which {task_id(task.number)} needs.",
        "Work on something else until that run ends.",
        heldBy=task_id(holder.number),
        resource=holder.resource,
    )
