"""Reading history."""

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import Args, PageArgs, TaskId, WaitSeconds
from app.core.catalogue import NotYet, operation
from app.core.ids import task_id
from app.core.replies import Reply, lean, page
from app.db.tables.history import Event
from app.db.transactions import Reading
from app.tasks.rules.loading import load_task


class GetTaskHistory(PageArgs):
    id: TaskId


class ListEvents(Args):
    after: int | None = Field(None, ge=0, lt=2**63)
    """The `cursor` of the last reply, or 0 for all. Without it, only the cursor for now comes back."""
    limit: int = Field(50, ge=1, le=200)
    wait_seconds: WaitSeconds = 0


def show_event(event: Event) -> Reply:
    return {**(event.data or {}), "seq": event.seq, "type": event.type, "actor": event.actor, "at": event.at}


@operation(Scope.READ, "GET /tasks/{id}/history")
def get_task_history(r: Reading, args: GetTaskHistory) -> Reply:
    """Who did what to a task, and when, oldest first."""
    (after,) = args.after(int) or (0,)
    events = r.all(
        """SELECT * FROM events WHERE task = %(task)s AND workspace_id = %(ws)s AND seq > %(after)s
           ORDER BY seq LIMIT %(limit)s""",
        task=args.id,
        after=after,
        limit=args.limit + 1,
    )
    if not events:
        load_task(r, args.id)  # A purged task keeps its history, so only now is the id in doubt.
    return page("events", events, args.limit, show_event, lambda event: event.seq)


@operation(Scope.READ, "GET /events", tool=False)
def list_events(r: Reading, args: ListEvents) -> Reply | NotYet:
    """The workspace's history in commit order. Following `cursor` misses nothing."""
    if args.after is None:
        return {"events": [], "cursor": r.workspace.last_event}
    events = r.all(
        "SELECT * FROM events WHERE workspace_id = %(ws)s AND seq > %(after)s ORDER BY seq LIMIT %(limit)s",
        after=args.after,
        limit=args.limit + 1,
    )
    reply = page(
        "events",
        events,
        args.limit,
        lambda e: show_event(e) | lean(taskId=e.task and task_id(e.task)),
        lambda e: e.seq,
    )
    reply["cursor"] = reply["events"][-1]["seq"] if events else args.after
    return reply if events else NotYet(reply)
