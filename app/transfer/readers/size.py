"""Whether a file is small enough to import during the request that brings it."""

import io
import zipfile

from app.transfer.limits import MEGABYTE
from app.transfer.readers.archive import DAMAGE, is_zip

_MAX_LINES = 3000
_MAX_SEPARATORS = 100_000
_MAX_ZIP_BYTES = MEGABYTE // 10
_MAX_ZIP_DEPTH = 2


def needs_worker(data: bytes) -> bool:
    """A zip is judged by what it unpacks to."""
    content = _unpacked(data, MEGABYTE, _MAX_ZIP_DEPTH)
    if content is None:
        return True
    lines = max(content.count(b"\n"), content.count(b"\r"), content.count(b"</row>"))
    return lines > _MAX_LINES or sum(map(content.count, b",;\t|")) > _MAX_SEPARATORS


def _unpacked(data: bytes, limit: int, depth: int) -> bytes | None:
    """The contents of all its files in a row, or None if they may pass `limit`."""
    if not is_zip(data):
        return data if len(data) <= limit else None
    if len(data) > _MAX_ZIP_BYTES or not depth:
        return None
    content = bytearray()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as folder:
            for entry in folder.infolist():
                limit -= entry.file_size
                if limit < 0 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    return None
                with folder.open(entry) as file:
                    packed = file.read(entry.file_size + 1)
                inner = _unpacked(packed, limit, depth - 1) if is_zip(packed) else packed
                if inner is None:
                    return None
                limit -= len(inner) if is_zip(packed) else 0
                content += inner
    except DAMAGE:
        # A zip that cannot be opened is refused at once. One that fails later may hide anything after the damage.
        return None if zipfile.is_zipfile(io.BytesIO(data)) else data
    return bytes(content)
