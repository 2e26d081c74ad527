"""A real workspace beside the model. Each call goes to both, and they must agree."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from hypothesis import note

from app.db import uptime
from app.db.sql import database, transaction
from tests.model.board import PROJECTS, RELAY, Board
from tests.model.things import OWNER, Refused
from tests.team import Team
from workers.jobs import deliver

AGENTS = ["Ada", "Bot", RELAY]


class Twin:
    def __init__(self, mode, cap_items, cap_minutes):
        self.model = Board(mode, cap_items, cap_minutes)
        self.seen = Counter()
        """Each kind of event, refusal and reason for review that has come up."""
        self._began = datetime.now(UTC).replace(microsecond=0)
        self._stop_clock("DELETE FROM uptime", "INSERT INTO uptime VALUES (dibs_now(), dibs_now())")
        self.team = Team()
        self.clients = {name: self.team.agent(name, may_relay=name == RELAY) for name in AGENTS}
        self.clients[OWNER] = self.team.owner
        self.team.owner.update_workspace(capItems=cap_items, capMinutes=cap_minutes)
        for project in PROJECTS:
            self.team.owner.create_project(name=project.name, needsReview=project.needs_review, repo=project.repo)
        self._cursor = self.team.owner.list_events()["cursor"]

    def call(self, who, operation, predict, **args):
        """`predict` is given the reply, for the choices that Dibs is free to make."""
        reply = self.clients[who].attempt(operation, **args)
        note(f"{who}: {operation} {args} -> {reply.get('code', 'ok')}")
        try:
            if who in self.model.disconnected:
                raise Refused("unauthorized")
            expected = {"ok": True} | (predict(reply) or {})
        except Refused as refusal:
            assert reply.get("code") in refusal.codes, (operation, args, reply)
            self.seen[reply["code"]] += 1
            expected = refusal.fields
        assert {path: self._field(reply, path) for path in expected} == expected, (operation, args, reply)
        return reply

    def wait(self, seconds, *, serving=True):
        """Nothing sweeps, so the next call is the first to meet whatever fell due."""
        note(f"{seconds} s pass, {serving=}")
        self.model.wait(seconds, serving=serving)
        if serving:
            self._stop_clock("UPDATE uptime SET until = dibs_now() WHERE since = (SELECT max(since) FROM uptime)")
        else:
            self._stop_clock()
            with database() as sql:
                uptime.pulse(sql)

    def run_checks(self):
        for row in self.team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s AND kind = 'checks'"):
            deliver(row.id)
        for task in self.model.tasks:
            if task.state == "verifying":
                self.model.check(task, passed=not task.runs[-1].fails_check)

    def compare(self):
        self._compare_tasks()
        self._compare_inbox()
        self._compare_history()

    def _compare_tasks(self):
        rows = self.team.rows(
            """SELECT 'T-' || number AS id, state, trashed_at IS NOT NULL AS trashed,
                   (SELECT name FROM actors WHERE id = assignee_id) AS assignee,
                   (SELECT name FROM projects WHERE id = project_id) AS project,
                   ARRAY(SELECT id FROM runs WHERE (task, workspace_id) = (t.number, t.workspace_id)
                         AND ended_at IS NULL) AS live
               FROM tasks t WHERE workspace_id = %(ws)s ORDER BY number"""
        )
        assert [tuple(vars(row).values()) for row in rows] == [
            (
                task.id,
                task.state,
                task.trashed,
                task.assignee,
                task.project and task.project.name,
                [task.run.id] if task.run else [],
            )
            for task in self.model.tasks
        ]

    def _compare_inbox(self):
        items = self.model.open_items()
        inbox = self.team.owner.list_inbox()
        assert inbox["full"] == self.model.is_full()
        listed = inbox["items"]
        if any(item.snoozed_until for item in items):
            listed = listed + self.team.owner.list_inbox(snoozed=True)["items"]
        found = {(each["taskId"], each["kind"], each.get("question")): each for each in listed}
        assert len(listed) == len(items)
        for item in items:
            shown = found[item.task.id, item.kind, item.question]
            assert bool(shown.pop("snoozedUntil", None)) == bool(item.snoozed_until)
            assert item.step == (shown["receipt"].get("nextStep") if item.kind == "review" else shown.get("step"))
            shown.pop("laterComments", None)  # These are listed beside the item, and are no part of it.
            self.seen.update(shown.get("reasons", []) if not item.shown else [])
            item.shown = item.shown or shown
            assert shown == item.shown, "What an item shows never changes."

    def _compare_history(self):
        events = self.team.owner.list_events(after=self._cursor, limit=200)["events"]
        assert [event["seq"] for event in events] == list(range(self._cursor + 1, self._cursor + 1 + len(events)))
        assert Counter((event["actor"], event["type"], event.get("taskId")) for event in events) == Counter(
            self.model.events
        )
        self._cursor += len(events)
        self.seen.update(event["type"] for event in events)
        self.model.events.clear()

    def _field(self, reply, path):
        value = reply
        for name in path.split("."):
            value = (value or {}).get(name)
        if value and name in ("expiresAt", "until"):
            return (datetime.fromisoformat(value) - self._began).total_seconds()
        return [each["answer"] for each in value] if value and name == "answers" else value

    def _stop_clock(self, *then):
        """Time stands still between waits, so a deadline can be met to the second."""
        now = self._began + timedelta(seconds=self.model.now)
        with transaction() as sql:
            sql.defer("LOCK TABLE uptime")  # Another test's server may be pulsing.
            sql.defer(
                "CREATE OR REPLACE FUNCTION dibs_now() RETURNS timestamptz LANGUAGE sql AS"
                f" $$SELECT timestamptz '{now.isoformat()}'$$"
            )
            for statement in then:
                sql.defer(statement)
