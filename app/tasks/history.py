"""Reading history."""

from dataclasses import dataclass

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import Args, PageArgs, TaskId, WaitSeconds
from app.core.catalogue import NotYet, operation
from app.core.ids import task_id
from app.core.refusals import not_found
from app.core.replies import MAX_CHARACTERS, Reply, fitted, lean, page
from app.db.tables.history import Event
from app.db.transactions import Reading
from app.inbox.rules.authors import AuthorKind, kind_of
from app.tasks.rules.loading import load_task

EVENTS = f"SELECT e.*, {kind_of('e.actor_id')} AS actor_kind FROM events e WHERE workspace_id = %(ws)s"


@dataclass(frozen=True, slots=True)
class SignedEvent:
    event: Event
    actor_kind: AuthorKind | None


class GetTaskHistory(PageArgs):
    unlisted = frozenset({"limit"})

    id: TaskId


class ListEvents(Args):
    after: int | None = Field(None, ge=0, lt=2**63)
    """The `cursor` of the last reply, or 0 for all. Without it, only the cursor for now comes back."""
    limit: int = Field(50, ge=1, le=200)
    wait_seconds: WaitSeconds = 0


def show_event(signed: SignedEvent) -> Reply:
    event = signed.event
    own = lean(seq=event.seq, type=event.type, actor=event.actor, actorKind=signed.actor_kind, at=event.at)
    data = {name: value for name, value in (event.data or {}).items() if name != "actorKind"}  # A file may hold one.
    return data | own


def whole_event(r: Reading, seq: int) -> Reply:
    signed = r.one(SignedEvent, f"{EVENTS} AND seq = %(seq)s", seq=seq)
    if signed is None:
        raise not_found("id", "There is no such event.", "Send the id that get_task_history gave.")
    return show_event(signed) | _task_of(signed)


def _task_of(signed: SignedEvent) -> Reply:
    return {"taskId": task_id(signed.event.task)} if signed.event.task else {}


def _listed(signed: SignedEvent) -> Reply:
    note = f"Text ending in … is cut. fetch e_{signed.event.seq} for all of it."
    return fitted(show_event(signed), MAX_CHARACTERS - 500, note)[0]


@operation(Scope.READ, "GET /tasks/{id}/history")
def get_task_history(r: Reading, args: GetTaskHistory) -> Reply:
    """Who did what to a task, and when, oldest first."""
    (after,) = args.after(int) or (0,)
    events = r.all(
        SignedEvent,
        f"{EVENTS} AND task = %(task)s AND seq > %(after)s ORDER BY seq LIMIT %(limit)s",
        task=args.id,
        after=after,
        limit=args.limit + 1,
    )
    if not events:
        load_task(r, args.id)  # A purged task keeps its history, so only now is the id in doubt.
    return page("events", events, args.limit, _listed, lambda each: each.event.seq)


@operation(Scope.READ, "GET /events", tool=False)
def list_events(r: Reading, args: ListEvents) -> Reply | NotYet:
    """The workspace's history in commit order. Following `cursor` misses nothing."""
    if args.after is None:
        return {"events": [], "cursor": r.workspace.last_event}
    events = r.all(
        SignedEvent,
        f"{EVENTS} AND seq > %(after)s ORDER BY seq LIMIT %(limit)s",
        after=args.after,
        limit=args.limit + 1,
    )
    reply = page(
        "events",
        events,
        args.limit,
        lambda each: _listed(each) | _task_of(each),
        lambda each: each.event.seq,
    )
    reply["cursor"] = reply["events"][-1]["seq"] if events else args.after
    return reply if events else NotYet(reply)
