"""Whose an Inbox item is. Any member may settle it, but this person is told of it and has it under Mine."""

_PRESENT = "m.removed_at IS NULL AND m.role <> 'viewer'"


def person_behind(actor_id: str) -> str:
    """SQL for the member whose connection that column names, if they can still settle items."""
    return f"(SELECT m.id FROM actors a JOIN actors m ON m.id = a.member_id WHERE a.id = {actor_id} AND {_PRESENT})"


# For an item `i`: its project's reviewer, else the person whose agent raised it. Null makes it the owners'.
WHOSE = f"""coalesce(
    (SELECT m.id FROM tasks wt JOIN projects wp ON wp.id = wt.project_id JOIN actors m ON m.id = wp.reviewer_id
     WHERE (wt.workspace_id, wt.number) = (i.workspace_id, i.task) AND {_PRESENT}),
    {person_behind("i.raised_by_id")})"""
# Whether it is the caller's, or for an agent, its person's.
IS_MINE = f"""(SELECT coalesce({WHOSE} = me.id, me.role = 'owner')
    FROM actors caller JOIN actors me ON me.id = caller.member_id WHERE caller.id = %(actor)s)"""
