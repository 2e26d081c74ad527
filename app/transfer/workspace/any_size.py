"""Importing an export past the limits of an upload, for whoever has the server's own account."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import orjson

from app.change import change
from app.core.actors import Caller
from app.core.replies import Reply
from app.transfer import drafts
from app.transfer.backlog import Backlog
from app.transfer.importing import authorize
from app.transfer.indexing import index_tasks
from app.transfer.limits import unreadable
from app.transfer.options import Options
from app.transfer.readers.recognise import read
from app.transfer.workspace.arrival import Arrival
from app.transfer.workspace.document import Document, Row, checked, checked_chunk
from app.transfer.workspace.files import stored_files
from app.transfer.workspace.writing import write_arrival

_CHUNK_LINE = re.compile(rb'\{"fileId":"\w+","variant":"\w+","position":(0|[1-9][0-9]*),"data":"[\w+/=]*"},?\r?\n')


def import_export(caller: Caller, file: Path, progress: Callable[[float], None]) -> Reply:
    """All or nothing, and safe to repeat."""
    document = _read(file)
    with stored_files(caller.workspace_id, document, _chunks(file)), change(caller) as c:
        # That timeout frees the lock of a frozen server. Here, a long history can keep the transaction idle as long.
        c.run("SELECT set_config('idle_in_transaction_session_timeout', '0', true)")
        authorize(c.actor)
        c.silent = True
        arrival = Arrival(c, document, drafts.members(c))
        write_arrival(c, arrival)
    # Those that were here already too, in case an earlier try was stopped at this step.
    numbers = [arrival.names.numbers[task["number"]] for task in document.rows["tasks"]]
    index_tasks(caller.workspace_id, numbers, progress)
    return arrival.report().reply(dry_run=False)


def _chunks(file: Path) -> Iterator[Row]:
    """The attached files' bytes, which may be gigabytes, a line at a time."""
    with file.open("rb") as lines:
        for line in filter(_CHUNK_LINE.fullmatch, lines):
            yield checked_chunk(orjson.loads(line.rstrip().removesuffix(b",")))


def _read(file: Path) -> Document:
    with file.open("rb") as lines:
        rest = b"".join(line for line in lines if not _CHUNK_LINE.fullmatch(line))
    found = read(rest, Options.parse({}))
    if isinstance(found, Backlog):
        raise unreadable("The file is not a JSON export of Dibs.", "Other files go through `dibs import`.")
    return checked(found, any_size=True)
