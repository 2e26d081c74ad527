"""What people have said on a task since its review opened. Whoever gives the verdict may not be who said it."""

from app.inbox.rules.authors import BY_A_PERSON

_LATEST = 20

# A column for the item `i`: null unless it is an open review with such comments.
LATER_COMMENTS = f"""CASE WHEN i.kind = 'review' AND i.settled_at IS NULL THEN (
    SELECT json_agg(json_build_object('id', id, 'by', author, 'byKind', 'person', 'body', body) ORDER BY seq) FROM (
        SELECT * FROM comments c WHERE c.task = i.task AND c.workspace_id = i.workspace_id AND c.seq >= i.seq
            AND {BY_A_PERSON} ORDER BY c.seq DESC LIMIT {_LATEST}) latest
    ) END AS later_comments"""
