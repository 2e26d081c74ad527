"""An agent under `dibs run --ask` wants to do something that it may not, so its runner asks a person."""

from typing import Annotated

from pydantic import StringConstraints

from app.claims.rules.runs import renewed_run
from app.core.actors import Scope
from app.core.arguments import Name, WaitSeconds
from app.core.catalogue import NotYet, operation
from app.core.lookalikes import with_nothing_hidden
from app.core.refusals import not_found
from app.core.replies import Reply, clip, lean
from app.db.enums import ItemKind, State, Verdict
from app.db.events import EventType
from app.db.tables.runs import Item, Run
from app.db.transactions import Change
from app.inbox.rules.items import open_item
from app.inbox.rules.news import mark_collected
from app.runners.keys import AsRunner, runner_of
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import change_task

ALLOW, DENY = "Allow once", "Deny"
_CHOICES = {each.casefold(): each for each in (ALLOW, DENY)}
MAX_ACTION_CHARACTERS = 100_000
_QUESTION_CHARACTERS = 500

# An answer is good for one request. The run that asked may have ended, so that can be a later run's.
_LATEST_ASKING = """SELECT * FROM items WHERE task = %(task)s AND workspace_id = %(ws)s AND kind = 'question'
    AND body->'permission'->>'tool' = %(tool)s AND body->'permission'->>'action' = %(action)s
    AND (result->>'usedBy' = %(request)s OR settled_at IS NULL
         OR result->>'usedBy' IS NULL AND retired_at IS NULL AND verdict IN ('answer', 'closed'))
    ORDER BY result->>'usedBy' IS NULL, seq DESC LIMIT 1"""


class RequestPermission(AsRunner):
    lease_token: Name
    request_id: Name
    """The same in every call that waits for one answer."""
    tool: Name
    action: Annotated[str, StringConstraints(min_length=1, max_length=MAX_ACTION_CHARACTERS)]
    """The whole command or edit."""
    wait_seconds: WaitSeconds = 0
    """Wait up to 50 s for the answer."""


@operation(Scope.WRITE, "POST /runs/permissions", tool=False)
def request_permission(c: Change, args: RequestPermission) -> Reply | NotYet:
    """Ask a person to allow one command or edit. Until it is answered, repeat the call."""
    runner, run = runner_of(c, args.runner_key), renewed_run(c, args.lease_token, by_hook=True)
    if run.runner_id != runner.id:
        raise not_found("leaseToken", "This runner has no such run.", "Send the token of a run that it prepared.")
    tool, action = with_nothing_hidden(args.tool), with_nothing_hidden(args.action)
    item = c.one(Item, _LATEST_ASKING, task=run.task, tool=tool, action=action, request=args.request_id)
    if item and item.settled_at:
        return _use_answer(c, run, item, args.request_id)
    item_id = item.id if item else _ask(c, run, tool, action)
    return NotYet({"questionId": item_id, "answered": False}, (run.id,))


def _ask(c: Change, run: Run, tool: str, action: str) -> str:
    task = load_task(c, run.task)
    asked = {"question": clip(f"Allow {tool}?\n{action}", _QUESTION_CHARACTERS), "options": [ALLOW, DENY]}
    item_id = open_item(c, task, run, ItemKind.QUESTION, **asked, permission={"tool": tool, "action": action})
    c.update(Run, run, asked=True)
    change_task(c, task, state=State.WAITING)
    c.event(EventType.ASKED, task.number, runId=run.id, itemId=item_id, **asked)
    return item_id


def _use_answer(c: Change, run: Run, item: Item, request_id: str) -> Reply:
    is_persons_own = item.verdict == Verdict.ANSWER and not item.relayed_by and bool(item.settled_by_id)
    typed, _, note = (item.answer or "").partition("\n\n")
    choice = _CHOICES.get(typed.strip().casefold())
    c.update(Item, item, result=(item.result or {"call": None}) | {"usedBy": request_id})
    # Any other text is an ordinary answer, which must still be delivered to the agent.
    if choice and not note:
        mark_collected(c, run, [item.id])
        c.update(Item, item, retired_at=item.retired_at or c.now)
    return lean(
        questionId=item.id,
        answered=True,
        allowed=is_persons_own and choice == ALLOW,
        by=item.settled_by if is_persons_own else None,
    )
