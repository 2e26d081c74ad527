"""Telling a person that they were mentioned or assigned, or that their task has a comment.

These are not Inbox items, so they take no place under the cap. `app.notify` applies each person's choices.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from app.core.ids import new_id
from app.core.replies import clip
from app.db.enums import AssignedBy, PersonalTopic
from app.db.tables.notifications import PersonalNotice
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.tasks.rules.mentions import mentioned

# All agents together may disturb one person this often in an hour. The rest wait for one summary on the hour.
FROM_AGENTS_AT_ONCE = 3
FROM_AGENTS_KEPT = 30
_HOUR = timedelta(hours=1)
_TEXT_CHARACTERS = 500

_PEOPLE = """SELECT id, name FROM actors
    WHERE workspace_id = %(ws)s AND kind = 'member' AND removed_at IS NULL AND role <> 'viewer'
    ORDER BY dibs_fold(name)"""
_CREATOR = """SELECT actor_id FROM (
    SELECT * FROM events WHERE task = %(task)s AND workspace_id = %(ws)s ORDER BY seq LIMIT 1) first
    WHERE type = 'created'"""
_FROM_AGENTS = """SELECT count(*) FROM personal_notices
    WHERE member_id = %(member)s AND created_at > %(since)s AND by_agent"""


@dataclass(frozen=True, slots=True)
class _Person:
    id: str
    name: str


def notify_of_edit(c: Change, task: Task, *, is_newly_assigned: bool, old_description: str | None) -> None:
    """For a task that was just made or changed. It costs no query unless it has a new assignee or an `@`."""
    is_assigned = is_newly_assigned and task.assigned_by in (AssignedBy.PERSON, AssignedBy.AGENT)
    assignee = task.assignee_id if is_assigned and task.assignee_id != c.actor.self_id else None
    may_mention = task.description != old_description and "@" in (task.description or "")
    if c.silent or not (assignee or may_mention):
        return
    people = teammates(c)
    if assignee in people and assignee:
        _notify(c, task, assignee, PersonalTopic.ASSIGNMENT, task.title)
    if may_mention:
        for person in mentioned(task.description, people) - mentioned(old_description, people) - {assignee}:
            _notify(c, task, person, PersonalTopic.MENTION, task.description or "")


def notify_of_comment(c: Change, task: Task, body: str) -> None:
    """A task is its assignee's. With no person assigned, its creator hears what other people say on it."""
    people = teammates(c)
    named = mentioned(body, people)
    for person in named:
        _notify(c, task, person, PersonalTopic.MENTION, body)
    owner = task.assignee_id
    if owner not in people and c.actor.is_person:
        owner = c.value(str, _CREATOR, task=task.number)
    if owner and owner in people and owner not in named:
        _notify(c, task, owner, PersonalTopic.COMMENT, body)


def teammates(r: Reading) -> dict[str, str]:
    """The names, by id, of those who can be told of things. Viewers are not."""
    return ask_for_teammates(r)()


def ask_for_teammates(r: Reading) -> Callable[[], dict[str, str]]:
    """They are read with the next statement."""
    people = r.ahead(_Person, _PEOPLE)
    return lambda: {person.id: person.name for person in people()}


def _notify(c: Change, task: Task, member_id: str, topic: PersonalTopic, text: str) -> None:
    if member_id == c.actor.self_id:
        return
    recent = c.count(_FROM_AGENTS, member=member_id, since=c.now - _HOUR) if c.actor.is_agent else 0
    if recent >= FROM_AGENTS_KEPT:
        return
    notice = c.insert(
        PersonalNotice,
        id=new_id("n"),
        workspace_id=task.workspace_id,
        task=task.number,
        member_id=member_id,
        topic=topic,
        text=clip(text, _TEXT_CHARACTERS),
        raised_by=c.actor.name,
        by_agent=c.actor.is_agent,
        seq=c.next_seq,
        created_at=c.now,
    )
    next_hour = c.now.replace(minute=0, second=0, microsecond=0) + _HOUR
    not_before = next_hour if recent >= FROM_AGENTS_AT_ONCE else c.now
    c.send("personal_notice", notice=notice.id, member=member_id, notBefore=not_before.isoformat())
