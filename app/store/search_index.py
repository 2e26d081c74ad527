"""Keeping the word index in step with what is written."""

from app.store.transactions import Change


def index(c: Change, kind: str, ref: str, task: int | None, heading: str, body: str = "") -> None:
    """Make a task, receipt, comment or memory findable, replacing what was indexed for it before."""
    c.do(
        """INSERT INTO search_texts (workspace_id, kind, ref, task, words)
           VALUES (%(ws)s, %(kind)s, %(ref)s, %(task)s,
                   setweight(to_tsvector('simple', %(heading)s), 'A') || to_tsvector('simple', %(body)s))
           ON CONFLICT (workspace_id, kind, ref) DO UPDATE SET words = excluded.words""",
        kind=kind,
        ref=ref,
        task=task,
        heading=heading,
        body=body,
    )
