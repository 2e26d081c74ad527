"""Writes that queue for one workspace share a transaction: one lock, one record of events and one flush.

The first thread in the queue runs all the writes, in order. No caller gets a result or a refusal before the commit.
"""

import logging
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from app.core.actors import Caller
from app.core.refusals import Refusal
from app.db.transactions import LOCK_SECONDS, Change, busy, locked

T = TypeVar("T")
MAX_GROUP = 32  # Each has a savepoint, and Postgres slows down past 64 in a transaction.
log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class _Write:
    caller: Caller
    work: Callable[[Change], None]
    called: threading.Lock = field(default_factory=threading.Lock)
    """Released when it is first in line, or when its group has ended."""
    taken: bool = False
    done: bool = False
    error: BaseException | None = None


_guard = threading.Lock()
_queues: dict[int, list[_Write]] = {}
os.register_at_fork(after_in_child=_queues.clear)


def run_grouped(caller: Caller, work: Callable[[Change], T], alone: Callable[[], T]) -> T:
    """Run `work` in a shared transaction. Calls `alone` instead if a deadline has passed or the group fails."""
    results: list[T] = []
    write = _Write(caller, lambda c: results.append(work(c)))
    write.called.acquire()
    with _guard:
        line = _queues.setdefault(caller.workspace_id, [])
        line.append(write)
        first = line[0] is write
    if not first:
        _wait(write, line)
    if not write.taken:
        _lead(line)
    if write.error:
        raise write.error
    return results[0] if write.done else alone()


def _wait(write: _Write, line: list[_Write]) -> None:
    while not write.called.acquire(timeout=LOCK_SECONDS):
        with _guard:
            if not write.taken and line[0] is not write:
                line.remove(write)
                raise busy()


def _lead(line: list[_Write]) -> None:
    """The group is formed once the lock is held, so that it has all who came while another process was writing."""
    c, group = None, line[:1]
    try:
        with locked(group[0].caller) as c:
            group = _take_group(line)
            if len(group) > 1:
                c.share_with([write.caller for write in group[1:]])
            if c.is_past_deadline:
                return
            refusals = _run_all(c, group)
    except Exception as error:
        if len(group) > 1 and _is_one_writes_fault(error) and not (c and c.committed):
            log.warning("A group of writes failed, so each is tried alone: %s", type(error).__name__)
            return
        for write in group:  # The commit may have gone through, so none may run again.
            write.error = error
    else:
        for write, refusal in zip(group, refusals, strict=True):
            write.done, write.error = True, refusal
    finally:
        _release_group(group, line)


def _take_group(line: list[_Write]) -> list[_Write]:
    with _guard:
        group = line[:MAX_GROUP]
        for write in group:
            write.taken = True
    return group


def _release_group(group: list[_Write], line: list[_Write]) -> None:
    with _guard:
        del line[: len(group)]
        if not line:
            del _queues[group[0].caller.workspace_id]
        for write in line[:1] + group[1:]:
            write.called.release()


def _is_one_writes_fault(error: Exception) -> bool:
    """False if the database is down or busy. SQLSTATE classes 40 and 54 are deadlocks and statements past a limit."""
    return not isinstance(error, Refusal) or str(getattr(error.__cause__, "sqlstate", "")).startswith(("40", "54"))


def _run_all(c: Change, group: list[_Write]) -> list[Refusal | None]:
    if len(group) == 1:  # It needs no savepoint: a refusal ends the whole transaction.
        group[0].work(c)
        return [None]
    return [_run_one(c, write) for write in group]


def _run_one(c: Change, write: _Write) -> Refusal | None:
    try:
        with c.acting_as(write.caller):
            write.work(c)
    except Refusal as refusal:
        return refusal
    return None
