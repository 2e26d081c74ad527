"""An export's files. Their bytes are stored before the workspace is locked, and only given their tasks under it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import groupby
from operator import itemgetter

import psycopg

from app.core.file_limits import MAX_FILE_BYTES
from app.db.enums import FileOwner, FileVariant
from app.db.sql import database, transaction
from app.db.tables.files import File
from app.db.transactions import Change
from app.files import storage
from app.files.images import IMAGE_TYPES
from app.files.rules.names import plain_name
from app.files.text import ENCODINGS
from app.transfer.workspace.document import Document, Row, damaged
from app.transfer.workspace.renaming import Renaming

_PLACING = {"task", "attached_to", "comment_id", "run_id", "author_id", "author", "created_at"}
_HERE = "SELECT id FROM files WHERE workspace_id = %(ws)s AND task IS NOT NULL"
_PLACE = """UPDATE files SET task = %(task)s, attached_to = %(attached_to)s, comment_id = %(comment_id)s,
        run_id = %(run_id)s, author_id = %(author_id)s, author = %(author)s, created_at = %(created_at)s
    WHERE id = %(id)s AND workspace_id = %(ws)s AND task IS NULL"""


@contextmanager
def stored_files(workspace_id: int, document: Document, chunks: Iterable[Row] = ()) -> Iterator[None]:
    """Files that no task has by the end are deleted again. `chunks` are those left out when `document` was read."""
    new_ids = Renaming(workspace_id, (row["id"] for row in document.rows["files"])).ids
    if not new_ids:
        yield
        return
    with database() as sql:
        here = set(sql.values(str, _HERE, ws=workspace_id))
    wanted = {row["id"]: row for row in document.rows["files"] if here.isdisjoint((row["id"], new_ids[row["id"]]))}
    storage.discard_uploads(list(new_ids.values()))  # An earlier try may have been stopped.
    try:
        for old_id, of_file in groupby(document.rows["fileChunks"] or chunks, itemgetter("file_id")):
            if row := wanted.pop(old_id, None):
                _store(workspace_id, row | {"id": new_ids[old_id]}, of_file)
        for old_id, row in wanted.items():  # An empty file has no chunks.
            _store(workspace_id, row | {"id": new_ids[old_id]}, ())
        yield
    finally:
        storage.discard_uploads(list(new_ids.values()))


def place_files(c: Change, rows: list[Row]) -> None:
    for row in rows:
        c.defer(_PLACE, id=row["id"], **{name: row[name] for name in _PLACING})
    placed = "SELECT count(*) FROM files WHERE id = ANY(%(ids)s::text[]) AND task IS NOT NULL"
    if rows and c.count(placed, ids=[row["id"] for row in rows]) < len(rows):
        raise damaged("one of its files is there twice, or is being imported by someone else")


def _store(workspace_id: int, row: Row, chunks: Iterable[Row]) -> None:
    _check(row)
    digest, sizes = sha256(), defaultdict[FileVariant, int](int)
    try:
        with transaction() as tx:
            unplaced = dict.fromkeys(_PLACING) | {"attached_to": FileOwner.TASK, "author": ""}
            now = tx.records("SELECT dibs_now() AS created_at")[0]
            tx.copy(File, [row | unplaced | now], workspace_id=workspace_id)
            for chunk in chunks:
                variant, data = chunk["variant"], chunk["data"]
                is_next = chunk["position"] * storage.CHUNK_BYTES == sizes[variant]
                if not is_next or len(data) > storage.CHUNK_BYTES or sizes[variant] > MAX_FILE_BYTES:
                    raise damaged(f"the chunks of {row['name']} are not as they were written")
                storage.write_chunk(tx, workspace_id, row["id"], variant, chunk["position"], data)
                sizes[variant] += len(data)
                digest.update(data if variant == FileVariant.ORIGINAL else b"")
            if (digest.hexdigest(), sizes[FileVariant.ORIGINAL]) != (row["sha256"], row["size"]):
                raise damaged(f"the bytes of {row['name']} are not those that were exported")
            storage.hold_to_quota(tx, workspace_id, row["size"])
    except (psycopg.IntegrityError, psycopg.DataError, UnicodeError) as error:
        raise damaged(str(error).partition("\n")[0][:200]) from error


def _check(row: Row) -> None:
    try:
        row["name"] = plain_name(row["name"])
    except ValueError:
        raise damaged("a file has no name") from None
    is_image = row["media_type"] in IMAGE_TYPES
    if row["encoding"] not in (None, *ENCODINGS) or is_image != bool(row["width"] and row["height"]):
        raise damaged(f"{row['name']} is of no kind that Dibs stores")
