"""What there is to tell people, in the words that push, mail and chat all use."""

from dataclasses import dataclass, field
from datetime import datetime

from app.core.ids import task_id
from app.core.replies import clip
from app.core.workspace_paths import workspace_path
from app.db.enums import ItemKind, PersonalTopic
from app.db.sql import Sql
from app.db.tables.notifications import PersonalNotice
from app.db.tables.runs import Item, Run

TOPICS = {
    "question": "Questions",
    "review": "Reviews",
    "stuck": "Stuck tasks",
    "alert": "Alerts",
    "expired": "Expired runs",
}
# Each of these is for one person, so it is either on or off.
PERSONAL_TOPICS = {"mention": "Mentions", "assignment": "Assignments", "comment": "Comments"}

# It has been seen once its person has done anything on the task.
_PERSONAL = """SELECT n.*, t.title, t.trashed_at IS NULL AND (n.topic <> 'assignment' OR t.assignee_id = n.member_id)
        AND NOT EXISTS (SELECT FROM events e WHERE (e.task, e.workspace_id) = (n.task, n.workspace_id)
                        AND e.seq > n.seq AND e.actor_id = n.member_id) AS is_unseen
    FROM personal_notices n JOIN tasks t ON (t.workspace_id, t.number) = (n.workspace_id, n.task)
    WHERE n.id = ANY(%(ids)s)"""


@dataclass(frozen=True, slots=True)
class Notice:
    id: str
    """An item's, an expired run's or a personal notice's."""
    topic: str
    task_id: str | None
    task_title: str | None
    headline: str
    text: str
    path: str
    at: datetime
    raised_by: str
    raised_by_id: str | None
    waits: bool = True
    """False once it has been settled or snoozed."""
    options: list[str] = field(default_factory=list)

    @property
    def item_id(self) -> str | None:
        return None if self.topic == "expired" or self.is_personal else self.id

    @property
    def is_personal(self) -> bool:
        return self.topic in PERSONAL_TOPICS


@dataclass(frozen=True, slots=True)
class _Expiry:
    run: Run
    title: str


@dataclass(frozen=True, slots=True)
class _Personal:
    notice: PersonalNotice
    title: str
    is_unseen: bool | None


def load(sql: Sql, ids: list[str]) -> list[Notice]:
    """Oldest first. What has been purged is left out."""
    items = sql.all(Item, "SELECT * FROM items WHERE id = ANY(%(ids)s)", ids=ids)
    # If a run's expiry made the task stuck, only the stuck item is announced.
    runs = sql.all(
        _Expiry,
        """SELECT r.*, t.title FROM runs r JOIN tasks t ON (t.workspace_id, t.number) = (r.workspace_id, r.task)
           WHERE r.id = ANY(%(ids)s) AND NOT EXISTS (
               SELECT FROM items i WHERE (i.task, i.workspace_id, i.run_id) = (r.task, r.workspace_id, r.id)
               AND i.kind = 'stuck')""",
        ids=ids,
    )
    personal = sql.all(_Personal, _PERSONAL, ids=ids)
    found = [*map(_of_item, items), *map(_of_expiry, runs), *map(_of_personal, personal)]
    return sorted(found, key=lambda notice: notice.at)


def _of_item(item: Item) -> Notice:
    task, body = task_id(item.task) if item.task else None, item.body
    match item.kind:
        case ItemKind.QUESTION:
            headline, text = f"{item.raised_by} asks about {task}", body["question"]
        case ItemKind.REVIEW:
            failed = "A check failed. " if "failed_check" in body.get("reasons", ()) else ""
            failed = "The agent says that it failed. " if body["receipt"].get("failed") else failed
            headline, text = f"Review {task}: {body['title']}", f"{failed}{body['receipt']['outcome']}"
        case ItemKind.ALERT:
            headline, text = body["title"], body["message"]
        case _:
            headline, text = f"{task} is stuck: {body['title']}", body["message"]
    return Notice(
        id=item.id,
        topic=item.kind.value,
        task_id=task,
        task_title=task and body["title"],
        headline=_line(headline),
        text=clip(text, 500),
        path=workspace_path(item.workspace_id, f"/inbox/{item.id}"),
        at=item.created_at,
        raised_by=item.raised_by,
        raised_by_id=item.raised_by_id,
        waits=item.settled_at is None and item.snoozed_until is None,
        # A notification may cut a command short, so it is allowed only where all of it is shown.
        options=[] if "permission" in body else body.get("options", []),
    )


def _of_expiry(expiry: _Expiry) -> Notice:
    run = expiry.run
    task = task_id(run.task)
    note = f" Its last note: {run.last_note}" if run.last_note else ""
    return Notice(
        id=run.id,
        topic="expired",
        task_id=task,
        task_title=expiry.title,
        headline=_line(f"{run.holder} went silent on {task}"),
        text=clip(f"Its lease on “{clip(expiry.title, 120)}” ran out, and the task was freed.{note}", 500),
        path=workspace_path(run.workspace_id, f"/tasks/{task}"),
        at=run.ended_at or run.expires_at,
        raised_by=run.holder,
        raised_by_id=run.actor_id,
    )


def personal_headline(notice: PersonalNotice) -> str:
    task = task_id(notice.task)
    did = {
        PersonalTopic.MENTION: f"mentioned you on {task}",
        PersonalTopic.ASSIGNMENT: f"assigned {task} to you",
        PersonalTopic.COMMENT: f"commented on {task}",
    }
    # A connection can have a person's name.
    return _line(f"{clip(notice.raised_by, 60)}{' (agent)' if notice.by_agent else ''} {did[notice.topic]}")


def _of_personal(personal: _Personal) -> Notice:
    notice = personal.notice
    task = task_id(notice.task)
    return Notice(
        id=notice.id,
        topic=notice.topic.value,
        task_id=task,
        task_title=personal.title,
        headline=personal_headline(notice),
        text=notice.text,
        path=workspace_path(notice.workspace_id, f"/tasks/{task}"),
        at=notice.created_at,
        raised_by=notice.raised_by,
        raised_by_id=None,
        waits=bool(personal.is_unseen),
    )


def summary(notices: list[Notice]) -> str:
    """Such as "2 questions and 1 review"."""
    topics = [notice.topic for notice in notices]
    *others, last = [
        f"{count} {name.lower() if count > 1 else name.lower().removesuffix('s')}"
        for topic, name in (TOPICS | PERSONAL_TOPICS).items()
        if (count := topics.count(topic))
    ]
    return f"{', '.join(others)} and {last}" if others else last


def _line(text: str) -> str:
    return clip(" ".join(text.split()), 120)
