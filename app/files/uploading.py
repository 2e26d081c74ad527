"""From a stream of bytes to a stored file that has no task yet. All that is slow about a file happens here."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from app.change import reading
from app.claims.rules.fencing import refuse_trashed
from app.core.actors import Caller, Scope
from app.core.file_limits import MAX_FILE_BYTES, TOO_LARGE, TOO_LARGE_HINT
from app.core.ids import new_id
from app.core.refusals import Refusal, invalid
from app.db.enums import FileOwner, FileVariant
from app.db.sql import transaction
from app.db.tables.files import File
from app.files import storage
from app.files.images import prepare_image
from app.files.locations import remove_location
from app.files.text import copy_without_tokens, encoding_of
from app.tasks.rules.loading import load_task


def upload(caller: Caller, name: str, stream: IO[bytes], size: int | None, task: int | None = None) -> File:
    """`size` and `task`, where they are known, let it refuse before a byte is read."""
    with reading(caller) as r:
        r.actor.require(Scope.WRITE, "Attaching a file")
        if task is not None:
            refuse_trashed(load_task(r, task))
        if (size or 0) > MAX_FILE_BYTES:
            raise too_large(name)
        storage.require_room(storage.used(r, caller.workspace_id), size or 0)
        author, now = r.actor, r.now

    with TemporaryDirectory(prefix="dibs-upload-") as folder:
        original = Path(folder, FileVariant.ORIGINAL)
        _receive(stream, original, name, size)
        picture = prepare_image(original, name)
        if not picture:
            remove_location(original)
        encoding, marks = (None, 0) if picture else _remove_tokens(original)
        with original.open("rb") as content:
            digest = file_digest(content, "sha256").hexdigest()
        with transaction() as tx:
            file = tx.insert(
                File,
                id=new_id("f"),
                workspace_id=caller.workspace_id,
                attached_to=FileOwner.TASK,
                name=f"{PurePosixPath(name).stem}.jpg" if picture and picture.was_converted else name,
                size=original.stat().st_size,
                sha256=digest,
                media_type=picture.media_type if picture else "text/plain" if encoding else "application/octet-stream",
                encoding=encoding,
                width=picture.width if picture else None,
                height=picture.height if picture else None,
                secrets_removed=marks,
                author_id=author.self_id,
                author=author.name,
                created_at=now,
            )
            for variant in FileVariant:
                if (path := Path(folder, variant)).exists():
                    with path.open("rb") as content:
                        for position, data in enumerate(storage.pieces(content)):
                            storage.write_chunk(tx, caller.workspace_id, file.id, variant, position, data)
            storage.hold_to_quota(tx, caller.workspace_id, file.size)
    return file


@contextmanager
def uploaded(caller: Caller, name: str, stream: IO[bytes], size: int | None, task: int | None = None) -> Iterator[File]:
    """As `upload`, for a file that is attached at once. If that is refused, nothing of it stays."""
    file = upload(caller, name, stream, size, task)
    try:
        yield file
    finally:
        storage.discard_uploads([file.id])


def too_large(name: str) -> Refusal:
    return invalid("file", f"{name} {TOO_LARGE}", TOO_LARGE_HINT)


def _receive(stream: IO[bytes], path: Path, name: str, size: int | None) -> None:
    with path.open("wb") as out:
        while piece := stream.read(storage.CHUNK_BYTES):
            out.write(piece)
            if out.tell() > MAX_FILE_BYTES:
                raise too_large(name)
        if size and out.tell() < size:
            raise invalid("file", f"Only part of {name} arrived.", "Send it again.")


def _remove_tokens(path: Path) -> tuple[str | None, int]:
    """The file's encoding if it is text, and how many marks of a removed secret it has now."""
    cleaned = path.with_name("cleaned")
    with path.open("rb") as content, cleaned.open("wb") as out:
        encoding = encoding_of(content)
        marks = copy_without_tokens(content, encoding, out)
    cleaned.replace(path)
    return encoding, marks
