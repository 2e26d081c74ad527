"""How a workspace is read and written: always as if every deadline so far had been applied."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from app.claims.rules.deadlines import catch_up
from app.claims.rules.fencing import LoggedRefusal
from app.core.actors import Actor, Caller
from app.db.events import EventType
from app.db.group_commit import run_grouped
from app.db.transactions import Change, Reading, locked, snapshot

T = TypeVar("T")


@contextmanager
def change(caller: Caller) -> Iterator[Change]:
    """Lock the workspace, and commit everything on the way out, or nothing. Do nothing slow inside."""
    try:
        with _caught_up(caller) as c:
            yield c
    except LoggedRefusal as refusal:
        _log(caller, refusal)
        raise


def grouped_change(caller: Caller, work: Callable[[Change], T]) -> T:
    """As `change`, in one transaction with any others that wait. `work` may be rolled back and run again."""

    def alone() -> T:
        with _caught_up(caller) as c:
            return work(c)

    try:
        return run_grouped(caller, work, alone)
    except LoggedRefusal as refusal:
        _log(caller, refusal)
        raise


@contextmanager
def _caught_up(caller: Caller) -> Iterator[Change]:
    can_catch_up = True
    while True:
        with locked(caller) as c:
            if not (c.is_past_deadline and can_catch_up):
                yield c
                return
        can_catch_up = catch_up(caller.workspace_id)


def _log(caller: Caller, refusal: LoggedRefusal) -> None:
    with locked(caller) as c:
        c.event(EventType.REFUSED, refusal.task, code=refusal.code, message=refusal.message)


@contextmanager
def reading(caller: Caller) -> Iterator[Reading]:
    """One snapshot, which cannot write. It holds a pooled connection, so open no other transaction inside it."""
    with snapshot(caller) as r:
        if not r.is_past_deadline:
            yield r
            return
    catch_up(caller.workspace_id)
    with snapshot(caller) as r:
        yield r


def identify(caller: Caller) -> Actor:
    """Who the caller is now. Refuses one whose credential no longer holds."""
    with snapshot(caller) as r:
        return r.actor
