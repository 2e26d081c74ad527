"""Waiting for a run to end, so that its runner stops the command as soon as a person stops the run."""

import time

from app.core.actors import Caller
from app.db.sql import database
from app.db.watchers import watching

WAIT_SECONDS = 25
# In case Redis is down, and another process has ended the run.
_LOOK_SECONDS = 0.8


def wait_for_ending(holder: Caller, run_id: str) -> bool:
    """Whether the run has ended. It takes no lock, and holds no database connection while it waits."""
    until = time.monotonic() + WAIT_SECONDS
    with watching(holder.workspace_id) as watcher:
        while True:
            watcher.follow(run_id)
            with database() as sql:
                if not sql.exists("SELECT FROM runs WHERE id = %(id)s AND ending IS NULL", id=run_id):
                    return True
            if time.monotonic() > until or watcher.must_stop or holder.hung_up():
                return False
            watcher.wait_for_topic(_LOOK_SECONDS)
