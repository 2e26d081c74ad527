"""Importing an export past the limits of an upload, for whoever has the server's own account."""

from collections.abc import Callable
from pathlib import Path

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
from app.transfer.workspace.document import Document, checked
from app.transfer.workspace.writing import write_arrival


def import_export(caller: Caller, file: Path, progress: Callable[[float], None]) -> Reply:
    """All or nothing, and safe to repeat."""
    document = _read(file)
    with change(caller) as c:
        # That limit frees the lock of a frozen server. Here a long silence is only a long history.
        c.run("SELECT set_config('idle_in_transaction_session_timeout', '0', true)")
        authorize(c.actor)
        c.silent = True
        arrival = Arrival(c, document, drafts.members(c))
        write_arrival(c, arrival)
    # Those that were here already too, in case an earlier try was stopped at this step.
    numbers = [arrival.names.numbers[task["number"]] for task in document.rows["tasks"]]
    index_tasks(caller.workspace_id, numbers, progress)
    return arrival.report().reply(dry_run=False)


def _read(file: Path) -> Document:
    found = read(file.read_bytes(), Options.parse({}))
    if isinstance(found, Backlog):
        raise unreadable("The file is not a JSON export of Dibs.", "Other files go through `dibs import`.")
    return checked(found, any_size=True)
