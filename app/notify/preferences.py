"""What each person wants to hear of, how, and when not."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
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
from app.notify.notices import PERSONAL_TOPICS, TOPICS

Audience = Literal["mine", "all", "off"]
Morning = Literal["off", "push", "mail", "both"]

# Viewers cannot settle items, so they get no notifications.
_MEMBERS = """
    SELECT m.id, m.person_id, m.role, m.workspace_id, w.name AS workspace, people.email, dibs_now() AS now,
           coalesce(p.topics, '{}') AS topics, coalesce(p.push, true) AS push, coalesce(p.mail, true) AS mail,
           p.quiet_from, p.quiet_until, p.time_zone, w.time_zone AS workspace_zone,
           coalesce(p.morning, 'off') AS morning, coalesce(p.morning_at, '08:00') AS morning_at, p.morning_sent_on
    FROM actors m JOIN workspaces w ON w.id = m.workspace_id JOIN people ON people.id = m.person_id
    LEFT JOIN notification_preferences p ON p.member_id = m.id
    WHERE m.kind = 'member' AND m.removed_at IS NULL AND m.role <> 'viewer'
"""


@dataclass(frozen=True, slots=True)
class Recipient:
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
    morning: Morning = "off"
    morning_at: time = time(8)
    morning_sent_on: date | None = None

    @property
    def local_now(self) -> datetime:
        return self.now.astimezone(ZoneInfo(self.time_zone or self.workspace_zone))

    @property
    def morning_is_due(self) -> bool:
        local = self.local_now
        return local.time() >= self.morning_at and (self.morning_sent_on or date.min) < local.date()

    def audience(self, topic: str) -> Audience:
        return self.topics.get(topic, "mine")

    def quiet_ends(self) -> datetime | None:
        """None outside quiet hours. They follow the wall clock, across clock changes too."""
        start, end = self.quiet_from, self.quiet_until
        if start is None or end is None:
            return None
        local = self.local_now
        clock = local.time()
        if not (start <= clock < end if start < end else clock >= start or clock < end):
            return None
        day = local.date() + timedelta(days=clock >= end)
        return datetime.combine(day, end.replace(fold=local.fold), local.tzinfo).astimezone(UTC)


def recipients(sql: Sql, workspace_id: int) -> list[Recipient]:
    return sql.all(Recipient, f"{_MEMBERS} AND m.workspace_id = %(id)s", id=workspace_id)


def load_recipient(sql: Sql, member_id: str | None) -> Recipient | None:
    return sql.one(Recipient, f"{_MEMBERS} AND m.id = %(id)s", id=member_id)


def morning_recipients(sql: Sql) -> list[Recipient]:
    """In every workspace. The order keeps two workers from locking their rows against each other."""
    return sql.all(Recipient, f"{_MEMBERS} AND p.morning <> 'off' ORDER BY m.id")


def save(sql: Transaction, who: Recipient) -> None:
    sql.defer(
        """INSERT INTO notification_preferences AS p
               (member_id, topics, push, mail, quiet_from, quiet_until, time_zone, morning, morning_at, morning_sent_on)
           VALUES (%(id)s, jsonb_object(%(topics)s::text[], %(audiences)s::text[]), %(push)s, %(mail)s, %(start)s,
                   %(end)s, %(zone)s, %(morning)s, %(morning_at)s, %(sent_on)s)
           ON CONFLICT (member_id) DO UPDATE SET topics = excluded.topics, push = excluded.push, mail = excluded.mail,
               quiet_from = excluded.quiet_from, quiet_until = excluded.quiet_until, time_zone = excluded.time_zone,
               morning = excluded.morning, morning_at = excluded.morning_at,
               morning_sent_on = greatest(p.morning_sent_on, excluded.morning_sent_on)""",
        id=who.id,
        topics=list(who.topics),
        audiences=list(who.topics.values()),
        push=who.push,
        mail=who.mail,
        start=who.quiet_from,
        end=who.quiet_until,
        zone=who.time_zone,
        morning=who.morning,
        morning_at=who.morning_at,
        sent_on=who.morning_sent_on,
    )
    # Notifications that the old quiet hours held back are checked against the new ones.
    sql.defer(
        """UPDATE outbox SET run_at = dibs_now() WHERE kind IN ('push', 'reminder', 'morning_push', 'morning_mail')
           AND payload->>'member' = %(id)s AND run_at > dibs_now()""",
        id=who.id,
    )


def _zone_or_workspace(name: str) -> str:
    return "workspace" if name.lower() == "workspace" else known_zone(name)


ClockTime = Annotated[str, StringConstraints(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")]


class SetNotifications(WriteArgs):
    question: Audience | None = None
    """Whose to be told of: `mine` (of your connections, and of projects that you review), `all` or `off`."""
    review: Audience | None = None
    stuck: Audience | None = None
    alert: Audience | None = None
    expired: Audience | None = None
    mention: Literal["mine", "off"] | None = None
    assignment: Literal["mine", "off"] | None = None
    comment: Literal["mine", "off"] | None = None
    """On tasks of yours."""
    push: bool | None = None
    mail: bool | None = None
    morning: Morning | None = None
    """How to be sent each day's digest."""
    morning_at: ClockTime | None = None
    quiet: bool | None = None
    """False ends quiet hours."""
    quiet_from: ClockTime | None = None
    """As 22:00."""
    quiet_until: ClockTime | None = None
    time_zone: Annotated[Name, AfterValidator(_zone_or_workspace)] | None = None
    """For quiet hours and the digest. `workspace` follows the workspace's."""


@operation(Scope.PERSON, "GET /notifications", tool=False)
def get_notifications(r: Reading, args: Args) -> Reply:
    """What you are told of in this workspace, how, and your quiet hours."""
    return _show(_own(r))


@operation(Scope.PERSON, "PATCH /notifications", tool=False)
def set_notifications(c: Change, args: SetNotifications) -> Reply:
    """Change the notification choices that are given."""
    who = _own(c)
    changes = args.given({"push", "mail", "morning"})
    if args.morning_at:
        changes["morning_at"] = time.fromisoformat(args.morning_at)
    was_off = who.morning == "off"
    if args.time_zone:
        changes["time_zone"] = None if args.time_zone == "workspace" else args.time_zone
    if args.quiet is False:
        changes |= {"quiet_from": None, "quiet_until": None}
    else:
        changes |= {name: time.fromisoformat(at) for name, at in args.given({"quiet_from", "quiet_until"}).items()}
    who = replace(who, topics=who.topics | args.given({*TOPICS, *PERSONAL_TOPICS}), **changes)
    ends = {who.quiet_from, who.quiet_until}
    if (args.quiet or ends != {None}) and len(ends - {None}) != 2:
        name = "quietUntil" if who.quiet_from else "quietFrom"
        raise invalid(name, "Quiet hours need a start and a different end.", "Give both, such as 22:00 and 07:00.")
    if was_off and who.morning != "off":  # The first one comes at the next morning, not at once.
        who = replace(who, morning_sent_on=who.local_now.date() - timedelta(days=not who.morning_is_due))
    save(c, who)
    return _show(who)


def _own(r: Reading) -> Recipient:
    who = load_recipient(r, r.actor.member_id)
    assert who, "The person scope is a present member's."
    return who


def _show(who: Recipient) -> Reply:
    return {topic: who.audience(topic) for topic in TOPICS | PERSONAL_TOPICS} | lean(
        push=who.push,
        mail=who.mail,
        morning=who.morning,
        morningAt=f"{who.morning_at:%H:%M}",
        quiet=who.quiet_from is not None,
        quietFrom=who.quiet_from and f"{who.quiet_from:%H:%M}",
        quietUntil=who.quiet_until and f"{who.quiet_until:%H:%M}",
        timeZone=who.time_zone or "workspace",
    )
