"""What each person wants to hear of, how, and when not."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, StringConstraints

from app.core.actors import Scope
from app.core.arguments import Args, Name, WriteArgs
from app.core.catalogue import operation
from app.core.days import known_zone
from app.core.refusals import invalid
from app.core.replies import Reply, lean
from app.db.sql import Sql, Transaction
from app.db.transactions import Change, Reading
from app.notify.notices import TOPICS

Audience = Literal["mine", "all", "off"]

# Viewers settle nothing, so they are told of nothing.
_MEMBERS = """
    SELECT m.id, m.person_id, m.role, m.workspace_id, w.name AS workspace, people.email, dibs_now() AS now,
           coalesce(p.topics, '{}') AS topics, coalesce(p.push, true) AS push, coalesce(p.mail, true) AS mail,
           p.quiet_from, p.quiet_until, p.time_zone, w.time_zone AS workspace_zone
    FROM actors m JOIN workspaces w ON w.id = m.workspace_id JOIN people ON people.id = m.person_id
    LEFT JOIN notification_preferences p ON p.member_id = m.id
    WHERE m.kind = 'member' AND m.removed_at IS NULL AND m.role <> 'viewer'
"""


@dataclass(frozen=True, slots=True)
class Listener:
    """A member who can be told of things, as of `now`."""

    id: str
    person_id: str
    role: str
    workspace_id: int
    workspace: str
    workspace_zone: str
    email: str
    now: datetime
    topics: dict[str, Audience] = field(default_factory=dict)
    push: bool = True
    mail: bool = True
    quiet_from: time | None = None
    quiet_until: time | None = None
    time_zone: str | None = None

    def audience(self, topic: str) -> Audience:
        return self.topics.get(topic, "mine")

    def quiet_ends(self) -> datetime | None:
        """None outside quiet hours. They follow the wall clock, across clock changes too."""
        start, end = self.quiet_from, self.quiet_until
        if start is None or end is None:
            return None
        local = self.now.astimezone(ZoneInfo(self.time_zone or self.workspace_zone))
        clock = local.time()
        if not (start <= clock < end if start < end else clock >= start or clock < end):
            return None
        day = local.date() + timedelta(days=clock >= end)
        return datetime.combine(day, end.replace(fold=local.fold), local.tzinfo).astimezone(UTC)


def listeners(sql: Sql, workspace_id: int) -> list[Listener]:
    return sql.all(Listener, f"{_MEMBERS} AND m.workspace_id = %(id)s", id=workspace_id)


def listener(sql: Sql, member_id: str | None) -> Listener | None:
    return sql.one(Listener, f"{_MEMBERS} AND m.id = %(id)s", id=member_id)


def save(sql: Transaction, who: Listener) -> None:
    sql.defer(
        """INSERT INTO notification_preferences (member_id, topics, push, mail, quiet_from, quiet_until, time_zone)
           VALUES (%(id)s, jsonb_object(%(topics)s::text[], %(audiences)s::text[]), %(push)s, %(mail)s, %(start)s,
                   %(end)s, %(zone)s)
           ON CONFLICT (member_id) DO UPDATE SET topics = excluded.topics, push = excluded.push, mail = excluded.mail,
               quiet_from = excluded.quiet_from, quiet_until = excluded.quiet_until, time_zone = excluded.time_zone""",
        id=who.id,
        topics=list(who.topics),
        audiences=list(who.topics.values()),
        push=who.push,
        mail=who.mail,
        start=who.quiet_from,
        end=who.quiet_until,
        zone=who.time_zone,
    )
    # What waits for the end of the old quiet hours is judged again by the new.
    sql.defer(
        """UPDATE outbox SET run_at = dibs_now() WHERE kind IN ('push', 'reminder') AND payload->>'member' = %(id)s
           AND run_at > dibs_now()""",
        id=who.id,
    )


def _zone_or_workspace(name: str) -> str:
    return "workspace" if name.lower() == "workspace" else known_zone(name)


ClockTime = Annotated[str, StringConstraints(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")]


class SetNotifications(WriteArgs):
    question: Audience | None = None
    """Whose to be told of: `mine` (raised by your own connections), `all` or `off`."""
    review: Audience | None = None
    stuck: Audience | None = None
    alert: Audience | None = None
    expired: Audience | None = None
    push: bool | None = None
    mail: bool | None = None
    quiet: bool | None = None
    """False ends quiet hours."""
    quiet_from: ClockTime | None = None
    """As 22:00."""
    quiet_until: ClockTime | None = None
    time_zone: Annotated[Name, AfterValidator(_zone_or_workspace)] | None = None
    """For quiet hours. `workspace` follows the workspace's."""


@operation(Scope.PERSON, "GET /notifications", tool=False)
def get_notifications(r: Reading, args: Args) -> Reply:
    """What you are told of in this workspace, how, and your quiet hours."""
    return _show(_own(r))


@operation(Scope.PERSON, "PATCH /notifications", tool=False)
def set_notifications(c: Change, args: SetNotifications) -> Reply:
    """Change the notification choices that are given."""
    who = _own(c)
    changes = args.given({"push", "mail"})
    if args.time_zone:
        changes["time_zone"] = None if args.time_zone == "workspace" else args.time_zone
    if args.quiet is False:
        changes |= {"quiet_from": None, "quiet_until": None}
    else:
        changes |= {name: time.fromisoformat(at) for name, at in args.given({"quiet_from", "quiet_until"}).items()}
    who = replace(who, topics=who.topics | args.given(set(TOPICS)), **changes)
    ends = {who.quiet_from, who.quiet_until}
    if (args.quiet or ends != {None}) and len(ends - {None}) != 2:
        name = "quietUntil" if who.quiet_from else "quietFrom"
        raise invalid(name, "Quiet hours need a start and a different end.", "Give both, such as 22:00 and 07:00.")
    save(c, who)
    return _show(who)


def _own(r: Reading) -> Listener:
    who = listener(r, r.actor.member_id)
    assert who, "The person scope is a present member's."
    return who


def _show(who: Listener) -> Reply:
    return {topic: who.audience(topic) for topic in TOPICS} | lean(
        push=who.push,
        mail=who.mail,
        quiet=who.quiet_from is not None,
        quietFrom=who.quiet_from and f"{who.quiet_from:%H:%M}",
        quietUntil=who.quiet_until and f"{who.quiet_until:%H:%M}",
        timeZone=who.time_zone or "workspace",
    )
