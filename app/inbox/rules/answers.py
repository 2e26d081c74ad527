"""Settling a question, and letting its task go on."""

from collections.abc import Sequence
from typing import Unpack

from app.core.ids import task_id
from app.core.refusals import Code, Refusal, not_found
from app.core.replies import Reply, lean
from app.db.enums import FollowUp, State, Verdict
from app.db.events import EventType
from app.db.tables.runs import Item
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.inbox.rules.items import close_item, open_items
from app.inbox.rules.news import flag_news_for_run
from app.tasks.rules.writing import change_task


def load_item(r: Reading, item_id: str, field: str) -> Item:
    item = r.one(Item, "SELECT * FROM items WHERE id = %(id)s AND workspace_id = %(ws)s", id=item_id)
    if item is None:
        raise not_found(field, "There is no such Inbox item.", f"Send {field} exactly as it was given.")
    return item


def first_result(c: Change, item: Item, call: Sequence[object]) -> Reply:
    """For a settled item: the reply to the call that settled it, if this is that call again."""
    if item.result and item.result["call"] == list(call) and item.result["actor"] == c.actor.self_id:
        reply: Reply = item.result["reply"]
        return reply
    raise Refusal(
        Code.ALREADY_RESOLVED,
        f"That item was already settled by {item.settled_by}: {item.verdict}.",
        "Nothing is left to do on it.",
        outcome=item.verdict,
        by=item.settled_by,
        answer=item.answer,
        at=item.settled_at,
    )


def keep_result(c: Change, item: Item, task: Task | None, call: Sequence[object], **more: object) -> Reply:
    of_task = {"taskId": task_id(task.number), "state": task.state} if task else {}
    reply = lean(itemId=item.id, verdict=item.verdict, **of_task, **more)
    c.update(Item, item, result={"call": call, "actor": c.actor.self_id, "reply": reply})
    return reply


def record_answer(c: Change, task: Task, item: Item, text: str) -> None:
    """A person's answer, given by them or relayed by their connection."""
    relayed_by = c.actor.name if c.actor.is_agent else None
    close_item(c, item, Verdict.ANSWER, text)
    c.update(Item, item, settled_by=c.actor.member_name, relayed_by=relayed_by)
    change_task(c, task, has_answers=True)
    flag_news_for_run(c, task)
    resume_task(c, task, item, FollowUp.ANSWER)
    relay = {"relayed": True, "by": c.actor.member_name} if relayed_by else {}
    c.event(EventType.ANSWERED, task.number, itemId=item.id, answer=text, **relay)


def resume_task(c: Change, task: Task, item: Item, why: FollowUp | None, /, **changes: Unpack[TaskChanges]) -> None:
    """Once an item is settled, the task waits on its others, goes on under its run, or is a follow-up."""
    if why and not task.approved_step:
        changes = TaskChanges(follow_up=why, follow_up_for=item.raised_by_id) | changes
    changes["state"] = State.WAITING if open_items(c, task) else State.DOING if task.run_id else State.TODO
    change_task(c, task, **changes)
    c.wake(item.raised_by_id or item.id)
