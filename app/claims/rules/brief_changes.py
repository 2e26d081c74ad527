"""A task's brief as a person last left it, and what agents have changed in it since."""

from dataclasses import dataclass

from app.core.replies import Reply, lean
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.inbox.rules.authors import kind_of
from app.inbox.rules.news import LAST_ACCEPTANCE
from app.tasks.rules.loading import BRIEF

# For each field, the first edit by an agent that no person has since written over or accepted.
_FIRST_EDITS = f"""
    WITH edits AS (
        SELECT field, seq, actor, {kind_of("e.actor_id")} IS NOT DISTINCT FROM 'agent' AS by_agent
        FROM events e, unnest(%(fields)s::text[]) field
        WHERE task = %(task)s AND workspace_id = %(ws)s AND type = 'updated' AND seq > {LAST_ACCEPTANCE}
          AND data->'changes' ? field),
    by_people AS (SELECT field, max(seq) AS last_seq FROM edits WHERE NOT by_agent GROUP BY field),
    by_agents AS (
        SELECT field, min(seq) AS first_seq, array_agg(DISTINCT actor) AS agents
        FROM edits LEFT JOIN by_people USING (field) WHERE seq > coalesce(last_seq, 0) GROUP BY field)
    SELECT field, agents, (SELECT data->'changes'->field->>'from' FROM events
                           WHERE workspace_id = %(ws)s AND seq = first_seq) AS was
    FROM by_agents"""


@dataclass(frozen=True, slots=True)
class _Edit:
    field: str
    agents: list[str]
    was: str | None


def brief_of(task: Task) -> dict[str, str | None]:
    """The words that say what the task is, by their names in replies."""
    parts = {name: getattr(task, column) for column, name in BRIEF.items()}
    return {"title": task.title, "description": task.description, **parts}


def brief_for_review(r: Reading, task: Task) -> Reply:
    """`brief`, and `briefChanges` if any of it now reads otherwise."""
    now = brief_of(task)
    edits = r.all(_Edit, _FIRST_EDITS, task=task.number, fields=list(now))
    changed = [edit for edit in edits if (edit.was or None) != (now[edit.field] or None)]
    return lean(
        brief=lean(**(now | {edit.field: edit.was for edit in changed})),
        briefChanges={edit.field: {"from": edit.was, "to": now[edit.field], "by": edit.agents} for edit in changed},
    )
