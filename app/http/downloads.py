"""A stored file as a response. Whatever it holds, a browser either draws it as an image or saves it."""

from urllib.parse import quote

from flask import Response, request

from app.db.enums import FileVariant
from app.db.tables.files import File
from app.files.images import IMAGE_TYPES, SMALLER_COPY_TYPE
from app.files.storage import read_chunks
from app.files.text import ENCODINGS

_HEADERS = {
    # Even if a browser took the file for a page, that page would have no script and no origin.
    "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Asked for again each time, so that a removed file or person sees no more of it.
    "Cache-Control": "private, no-cache",
}


def file_response(file: File, variant: FileVariant = FileVariant.ORIGINAL) -> Response:
    """Call it outside any transaction: the bytes are read as they are sent."""
    is_original = variant == FileVariant.ORIGINAL
    content_type = _content_type(file) if is_original else SMALLER_COPY_TYPE
    response = Response(read_chunks(file.id, variant), content_type=content_type, headers=_HEADERS)
    if is_original:
        disposition = "inline" if content_type in IMAGE_TYPES else "attachment"
        response.headers["Content-Disposition"] = f"{disposition}; filename*=UTF-8''{quote(file.name, safe='')}"
        response.content_length = file.size
    response.set_etag(f"{file.id}-{variant}")
    if request.if_none_match.contains_weak(f"{file.id}-{variant}"):
        response.status_code = 304
    return response


def _content_type(file: File) -> str:
    if file.media_type in IMAGE_TYPES:
        return file.media_type
    return f"text/plain; charset={file.encoding}" if file.encoding in ENCODINGS else "application/octet-stream"
