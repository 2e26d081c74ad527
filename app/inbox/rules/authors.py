"""Who wrote something. A name proves nothing, since a connection or an imported file can have anybody's."""

from dataclasses import dataclass
from datetime import datetime
from enum import auto

from app.core.replies import Reply, lean
from app.db.enums import Word


class AuthorKind(Word):
    PERSON = auto()
    AGENT = auto()
    IMPORTED = auto()


def kind_of(actor_id: str) -> str:
    """SQL for the `AuthorKind` of the actor in that column. Null where there is none: an import, or Dibs itself."""
    return f"""(SELECT CASE kind WHEN 'member' THEN 'person' ELSE 'agent' END
        FROM actors author WHERE author.id = {actor_id})"""


@dataclass(frozen=True, slots=True)
class SignedComment:
    id: str
    seq: int
    author: str
    author_kind: AuthorKind
    body: str
    created_at: datetime
    files: list[Reply] | None


COMMENTS_OF_TASK = f"""SELECT c.*, coalesce({kind_of("c.author_id")}, 'imported') AS author_kind,
        (SELECT json_agg(json_build_object('id', id, 'name', name, 'size', size) ORDER BY created_at)
         FROM files WHERE comment_id = c.id) AS files
    FROM comments c WHERE c.task = %(task)s AND c.workspace_id = %(ws)s"""
BY_A_PERSON = """coalesce(c.author_id = ANY(ARRAY(
    SELECT id FROM actors WHERE workspace_id = %(ws)s AND kind = 'member')), false)"""


def show_comment(comment: SignedComment) -> Reply:
    return {
        "id": comment.id,
        "by": comment.author,
        "byKind": comment.author_kind,
        "body": comment.body,
        "at": comment.created_at,
    } | lean(files=comment.files)
