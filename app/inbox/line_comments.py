"""Comments on lines of a diff. They reach the agent as part of the person's note."""

from typing import Annotated

from pydantic import Field, StringConstraints

from app.core.arguments import Args, Note
from app.core.replies import clip

_QUOTED_CODE = 200


class LineComment(Args):
    path: Annotated[str, StringConstraints(min_length=1, max_length=20_000)]
    line: int = Field(ge=1)
    removed: bool = False
    """The patch removes this line, so its number is the old file's."""
    code: Annotated[str, StringConstraints(max_length=20_000)] | None = None
    """The line's text, to quote."""
    text: Note


LineComments = Annotated[list[LineComment], Field(max_length=200)]


class WithComments(Args):
    note: Note | None = None
    comments: LineComments | None = None

    def whole_note(self) -> str | None:
        return with_comments(self.note, self.comments or [])


def with_comments(note: str | None, comments: list[LineComment]) -> str | None:
    return "\n\n".join(filter(None, (note, *map(_written, comments)))) or None


def _written(comment: LineComment) -> str:
    """An agent wrote the path and the code, so each stays on one line and cannot pass for the person's words."""
    path = comment.path if comment.path.isprintable() else repr(comment.path)
    place = f"{path}:{comment.line}{' (a removed line)' if comment.removed else ''}"
    code = " ".join((comment.code or "").split())
    return "\n".join(filter(None, (place, code and f"> {clip(code, _QUOTED_CODE)}", comment.text)))
