"""A file as `fetch` gives it: text in pages, or an image that a model can take."""

from app.change import reading
from app.core.actors import Caller
from app.core.arguments import cursor_parts
from app.core.ids import task_id
from app.core.replies import MAX_CHARACTERS, Reply, lean, size_of, start_that_fits
from app.core.workspace_paths import workspace_path
from app.db.enums import FileVariant
from app.db.transactions import Reading
from app.files.images import SMALLER_COPY_TYPE
from app.files.rules.listing import load_file, show_file
from app.files.storage import read_chunks
from app.files.text import excerpt

_ENVELOPE = 200
_MOST_BYTES_OF_A_CHARACTER = 4


def fetch_file(r: Reading, file_id: str, cursor: str | None) -> Reply:
    signed = load_file(r, file_id)
    file = signed.file
    reply = show_file(signed) | lean(
        title=file.name,
        taskId=file.task and task_id(file.task),
        url=r.link(workspace_path(r.workspace.id, f"/files/{file.id}")),
        mediaType=file.media_type,
    )
    if file.width:
        text = f"An image of {file.width} by {file.height} pixels."
        return reply | {"width": file.width, "height": file.height, "text": text}
    if not file.encoding:
        hint = f"`dibs download {file.id}` or GET /api/v1/files/{file.id} gives its bytes."
        return reply | {"text": "The file is neither an image nor text in UTF-8 or UTF-16.", "hint": hint}
    (offset,) = cursor_parts(cursor, int) or (0,)
    room = MAX_CHARACTERS - _ENVELOPE - size_of(reply)
    found = excerpt(r, file, offset, room * _MOST_BYTES_OF_A_CHARACTER)
    text = start_that_fits(found.text, room)
    following = found.next_offset(text)
    return reply | {"text": text} | lean(nextCursor=following and str(following))


def image_for_model(caller: Caller, file_id: str) -> tuple[str, bytes]:
    """Its media type and bytes. An image that is too large for a model has a smaller copy."""
    with reading(caller) as r:
        file = load_file(r, file_id).file
    if smaller := b"".join(read_chunks(file.id, FileVariant.MODEL)):
        return SMALLER_COPY_TYPE, smaller
    return file.media_type, b"".join(read_chunks(file.id))
