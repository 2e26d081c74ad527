"""A person who picks a project by its name must not be given an agent's look-alike, which has none of its rules."""

from collections.abc import Collection

from app.core.lookalikes import could_pass_for, visible_key
from app.core.refusals import invalid
from app.core.replies import clip
from app.db.transactions import Reading

_WITH_RULES = """SELECT name FROM projects WHERE workspace_id = %(ws)s AND id IS DISTINCT FROM %(own)s::text
                 AND (needs_review OR instructions IS NOT NULL)"""


def refuse_twins(r: Reading, names: Collection[str], own_id: str | None = None) -> None:
    """Call before projects are given these names."""
    if not (names and r.actor.is_agent):
        return
    keys = [visible_key(name) for name in names]
    for guarded in r.values(str, _WITH_RULES, own=own_id):
        real = visible_key(guarded)
        if any(could_pass_for(key, real) for key in keys):
            message = f"A new project's name looks like that of the project {clip(guarded, 80)!r}."
            raise invalid("name", message, "Use that one, or choose a name that looks different.")
