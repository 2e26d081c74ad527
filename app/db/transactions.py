"""One workspace, as one caller sees it at one moment. Open these through `app.change`."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import TypedDict
from zoneinfo import ZoneInfo

from psycopg.types.json import Jsonb

from app.core.actors import DIBS, Actor, Caller, effective_scope
from app.core.refusals import Refusal, unauthorized, unavailable
from app.core.replies import lean
from app.core.settings import settings
from app.db import outbox, search_index, signals
from app.db.enums import ColumnKind
from app.db.events import EventType
from app.db.pipeline import Pipeline
from app.db.pool import borrowed
from app.db.sql import Sql, Transaction
from app.db.tables.base import Json
from app.db.tables.workspaces import Workspace

LOCK_SECONDS = 15

_ALLOWED = """
    SELECT a.name, a.scope, a.may_relay, m.id AS member_id, m.name AS member_name, m.role
    FROM actors a JOIN actors m ON m.id = a.member_id
    WHERE a.id = {actor} AND a.workspace_id = %(ws)s AND a.removed_at IS NULL AND m.removed_at IS NULL
      AND ({token}::bytea IS NULL OR EXISTS (
          SELECT FROM tokens WHERE hash = {token} AND (expires_at IS NULL OR expires_at > dibs_now())))
"""
STILL_ALLOWED = _ALLOWED.format(actor="%(actor)s", token="%(token)s")
_OPEN = f"""
    SELECT w.*, dibs_now() AS now, to_json(a) AS actor
    FROM workspaces w LEFT JOIN ({STILL_ALLOWED}) a ON true WHERE w.id = %(ws)s
"""
_CALLERS = f"""SELECT dibs_now() AS now,
        (SELECT to_json(a) FROM ({_ALLOWED.format(actor="one.actor", token="one.token")}) a) AS actor
    FROM unnest((SELECT %(actors)b::text[]), (SELECT %(tokens)b::bytea[])) WITH ORDINALITY one(actor, token, place)
    ORDER BY place"""
# The second time-out frees the workspace from a server that froze while holding it.
_LOCK = f"""SELECT set_config('lock_timeout', '{LOCK_SECONDS}s', true),
    set_config('idle_in_transaction_session_timeout', '30s', true), pg_advisory_xact_lock(%(ws)s)"""
_RECORD = """
    WITH counted AS (
        UPDATE workspaces SET last_event = %(last_event)s, last_task = %(last_task)s, next_due_at = %(next_due_at)s
        WHERE id = %(ws)s)
    INSERT INTO events (workspace_id, seq, task, type, actor_id, actor, at, data)
    SELECT %(ws)s, seq, task, type, actor_id, actor, %(now)s, data FROM jsonb_to_recordset(%(events)s)
        AS e(seq bigint, task int, type text, actor_id text, actor text, data jsonb)
"""


class _Allowed(TypedDict):
    """What `_ALLOWED` gives."""

    name: str
    scope: str
    may_relay: bool
    member_id: str
    member_name: str
    role: str


@dataclass(frozen=True, slots=True)
class _Opening:
    workspace: Workspace
    now: datetime
    actor: _Allowed | None


@dataclass(frozen=True, slots=True)
class _GroupCaller:
    now: datetime
    actor: _Allowed | None


class Reading(Sql):
    """What can be read of a workspace. Statements may use `%(ws)s`, `%(now)s` and `%(actor)s`."""

    def _open(self, caller: Caller) -> None:
        self.known["ws"] = caller.workspace_id
        opening = self.one(_Opening, _OPEN, actor=caller.actor_id, token=caller.token_hash)
        if opening is None:
            raise unauthorized()
        self.workspace = opening.workspace
        for column in self.workspace.columns:
            column["kind"] = ColumnKind(column["kind"])
        self.now = self.known["now"] = opening.now
        self._act_as(caller, opening.actor)

    def _act_as(self, caller: Caller, facts: _Allowed | None) -> None:
        self.actor = _actor(caller, facts)
        self.caller = caller
        self.known["actor"] = caller.actor_id

    @property
    def is_past_deadline(self) -> bool:
        """Whether a deadline may have passed and not been applied."""
        return self.workspace.next_due_at is not None and self.workspace.next_due_at <= self.now

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.workspace.time_zone)

    @property
    def today(self) -> date:
        """Where the workspace is, wherever the server is."""
        return self.now.astimezone(self.zone).date()

    def after(self, seconds: float) -> datetime:
        return self.now + timedelta(seconds=seconds)

    def instant(self, moment: date | timedelta) -> datetime:
        """A time with no zone, or the start of a date, by the workspace's clocks. A span is that long ago."""
        if isinstance(moment, timedelta):
            return self.now - moment
        moment = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
        return moment.replace(tzinfo=moment.tzinfo or self.zone).astimezone(UTC)

    def link(self, path: str) -> str:
        return (self.caller.origin or settings().base_url) + path


class _Snapshot(Reading):
    def __init__(self, pipeline: Pipeline, caller: Caller) -> None:
        super().__init__(pipeline)
        pipeline.read_only = True
        self._enqueue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", {})
        self._open(caller)


class Change(Reading, Transaction):
    """A transaction under the workspace's lock. Its writes, events and outbox rows commit together."""

    def __init__(self, pipeline: Pipeline, caller: Caller) -> None:
        super().__init__(pipeline)
        self.known["ws"] = caller.workspace_id
        self.defer(_LOCK)  # A statement of its own: the next one then sees all that committed before it.
        self._open(caller)
        self.kept: Refusal | None = None
        self.committed = False
        self.silent = False  # While set, no notification or webhook is queued.
        self._events: list[Json] = []
        self._texts: list[search_index.Entry] = []
        self._topics: set[str] = set()
        self._jobs: list[str] = []
        self._counters = self._read_counters()

    def share_with(self, others: list[Caller]) -> None:
        """Let `acting_as` take these callers too. Some may have come since the clock was read, so it is read again."""
        actors, tokens = [each.actor_id for each in others], [each.token_hash for each in others]
        self._others, self._other_facts = others, self.all(_GroupCaller, _CALLERS, actors=actors, tokens=tokens)
        self.now = self.known["now"] = self._other_facts[0].now

    @contextmanager
    def acting_as(self, caller: Caller) -> Iterator[None]:
        """Act as one caller of a group commit. A refusal undoes only what is written in this block."""
        if caller is not self.caller:
            self._act_as(caller, self._other_facts[self._others.index(caller)].actor)
        workspace = dict(vars(self.workspace))
        events, texts, jobs = len(self._events), len(self._texts), len(self._jobs)
        undo = self.savepoint()
        try:
            yield
        except Refusal as refusal:
            if refusal is not self.kept:
                undo()
                vars(self.workspace).update(workspace)
                del self._events[events:], self._texts[texts:], self._jobs[jobs:]
            raise

    @property
    def next_seq(self) -> int:
        """The number of the next event. It only grows, so it also serves to put things last."""
        return self.workspace.last_event + 1

    def event(self, type: EventType, task: int | None = None, /, **data: object) -> None:
        self._require_open()
        self.workspace.last_event += 1
        self._events.append(
            {
                "seq": self.workspace.last_event,
                "task": task,
                "type": type,
                "actor_id": self.actor.self_id,
                "actor": self.actor.name,
                "data": lean(**data) or None,
            }
        )

    def index_at_commit(self, entry: search_index.Entry) -> None:
        """Make a text findable that never changes. All of a transaction's share one statement."""
        self._require_open()
        self._texts.append(entry)

    def due_at(self, deadline: datetime) -> datetime:
        """Every deadline passes through here, so that the first call after it applies it."""
        self.workspace.next_due_at = min(deadline, self.workspace.next_due_at or deadline)
        return deadline

    def wake(self, topic: str) -> None:
        self._topics.add(topic)

    def send(self, kind: str, /, *, run_at: datetime | None = None, lane: str | None = None, **payload: object) -> None:
        """Leave work for a worker."""
        if self.silent:
            return
        job = outbox.add(self, kind, payload, workspace_id=self.workspace.id, run_at=run_at or self.now, lane=lane)
        self._jobs.append(job)

    def commit_despite(self, refusal: Refusal) -> Refusal:
        """`raise c.commit_despite(refusal)` refuses the call, but commits what the change holds so far."""
        self.kept = refusal
        return refusal

    def _read_counters(self) -> dict[str, object]:
        w = self.workspace
        return {"last_event": w.last_event, "last_task": w.last_task, "next_due_at": w.next_due_at}

    def _commit(self) -> None:
        search_index.index_many(self, [*self._texts, *search_index.entries_of_events(self._events)])
        counters = self._read_counters()
        if self._events and self.workspace.has_webhooks and not self.silent:
            # Left for the worker's schedule, which takes many at once. In RQ, questions would queue behind them.
            span = {"first": self._events[0]["seq"], "last": self._events[-1]["seq"]}
            outbox.add(self, "events", span, workspace_id=self.workspace.id, lane=f"events:{self.workspace.id}")
        if counters != self._counters:
            self.defer(_RECORD, events=Jsonb(self._events), **counters)
        self.commit()
        self.committed = True
        if self._events or self._topics or self._jobs:
            signals.announce(self.workspace.id, self._topics, self._jobs)


@contextmanager
def snapshot(caller: Caller) -> Iterator[Reading]:
    """Every statement sees the same moment, and Postgres refuses any that writes. It costs no round trip."""
    with borrowed() as pipeline:
        try:
            yield _Snapshot(pipeline, caller)
        finally:
            pipeline.roll_back()


# Writers wait on this thread lock. Waiting in Postgres, each would hold a connection that heartbeats need.
_turns: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
os.register_at_fork(after_in_child=_turns.clear)


@contextmanager
def locked(caller: Caller) -> Iterator[Change]:
    turn = _turns[caller.workspace_id]
    if not turn.acquire(timeout=LOCK_SECONDS):
        raise busy()
    try:
        with borrowed(for_change=True) as pipeline:
            c = None
            try:
                c = Change(pipeline, caller)
                yield c
            except BaseException as error:
                if c and error is c.kept:
                    c._commit()
                else:
                    pipeline.roll_back()
                raise
            c._commit()
    finally:
        turn.release()


def busy() -> Refusal:
    return unavailable("The workspace is busy.")


def _actor(caller: Caller, facts: _Allowed | None) -> Actor:
    if caller.actor_id is None:
        return DIBS
    if facts is None:
        raise unauthorized()
    is_person = facts["scope"] == "person"
    return Actor(
        id=caller.actor_id,
        name=facts["member_name" if is_person else "name"],
        scope=effective_scope(facts["scope"], facts["role"]),
        is_person=is_person,
        member_id=facts["member_id"],
        member_name=facts["member_name"],
        may_relay=facts["may_relay"],
    )
