"""A file's bytes in Postgres, a chunk at a time and never under the workspace's lock."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import IO

from app.core.file_limits import MEGABYTE, size_in_words
from app.core.refusals import invalid
from app.core.settings import settings
from app.db.enums import FileVariant
from app.db.outbox import chore
from app.db.sql import Sql, Transaction, database

CHUNK_BYTES = 256 * 1024
UPLOAD_KEPT_FOR = timedelta(days=1)

# A lock with two keys is apart from the workspace's own, which has one.
_QUOTA_LOCK = "SELECT pg_advisory_xact_lock(hashtext('files'), hashtext(%(ws)s::text))"
_USED = "SELECT sum(size) FROM files WHERE workspace_id = %(ws)s"
_WRITE = """INSERT INTO file_chunks (file_id, variant, position, workspace_id, data)
    VALUES (%(id)s, %(variant)s, %(position)s, %(ws)s, %(data)b)"""
_READ = "SELECT data FROM file_chunks WHERE file_id = %(id)s AND variant = %(variant)s AND position = %(position)s"


def quota() -> int:
    return settings().file_quota_mb * MEGABYTE


def used(sql: Sql, workspace_id: int) -> int:
    return sql.count(_USED, ws=workspace_id)


def require_room(taken: int, size: int) -> None:
    if taken + size > quota():
        raise invalid(
            "file",
            f"The workspace has no room for {size_in_words(size)}: its files take {size_in_words(taken)} "
            f"of its quota of {size_in_words(quota())}.",
            "A person can remove files or empty the trash. Whoever runs the server can raise DIBS_FILE_QUOTA_MB.",
        )


def hold_to_quota(tx: Transaction, workspace_id: int, size: int) -> None:
    """The last step before committing a file of this size, so that two uploads cannot both take the last room."""
    tx.defer(_QUOTA_LOCK, ws=workspace_id)
    require_room(used(tx, workspace_id) - size, size)


def pieces(content: IO[bytes]) -> Iterator[bytes]:
    content.seek(0)
    return iter(partial(content.read, CHUNK_BYTES), b"")


def write_chunk(
    tx: Transaction, workspace_id: int, file_id: str, variant: FileVariant, position: int, data: bytes
) -> None:
    """Every chunk but the last must be full, so that an offset says which chunk it is in."""
    tx.run(_WRITE, id=file_id, variant=variant, position=position, ws=workspace_id, data=data)


def read_chunk(sql: Sql, file_id: str, position: int, variant: FileVariant = FileVariant.ORIGINAL) -> bytes:
    """Empty past the end."""
    return sql.value(bytes, _READ, id=file_id, variant=variant, position=position) or b""


def read_chunks(file_id: str, variant: FileVariant = FileVariant.ORIGINAL) -> Iterator[bytes]:
    """A slow reader holds no database connection between chunks. Open no transaction around this."""
    position, chunk = 0, b""
    while position == 0 or len(chunk) == CHUNK_BYTES:
        with database() as sql:
            chunk = read_chunk(sql, file_id, position, variant)
        yield chunk
        position += 1


def discard_uploads(file_ids: list[str]) -> None:
    """Those of them that were attached stay."""
    with database() as sql:
        sql.run("DELETE FROM files WHERE id = ANY(%(ids)s::text[]) AND task IS NULL", ids=file_ids)


@chore
def delete_unattached_uploads() -> None:
    with database() as sql:
        sql.run("DELETE FROM files WHERE task IS NULL AND created_at < dibs_now() - %(age)s", age=UPLOAD_KEPT_FOR)
