"""Whatever migrations follow, what release 0.1.0 stored opens whole and goes on working."""

import json
import re
import subprocess
import sys
from datetime import datetime
from hashlib import sha256
from types import SimpleNamespace

import psycopg
import pytest
import requests

from app.local.archive import load_archive
from tests.gunicorn import ROOT, running_server
from tests.local.install import Install
from tests.released.stored import BACKUP, EXPORT, KNOWN, TASKS, every_row, holds, lost, new_database
from tests.transfer.moving import exported, imported

# What a migration may work out afresh from other stored values. If one moves or rewrites anything else, name it here,
# and add a test below that finds the value in its new place.
REBUILT = {
    "alembic_version",
    "search_texts",
    "memory_stems",
    "tasks.blockers",
    "tasks.open_subtasks",
    "tasks.resource_keys",
    "projects.repo_key",
}
CHANGED_AS_RUNS_END = {
    *(f"tasks.{name}" for name in ("state", "column_id", "position", "version", "updated_at", "run_id")),
    *(f"tasks.{name}" for name in ("approved_step", "approved_until", "offered_until", "follow_up_for", "verify_by")),
    *("tasks.follow_up", "tasks.fruitless_runs", "tasks.assignee_id", "tasks.assigned_by", "tasks.queued"),
    *("runs.ended_at", "runs.ending", "runs.end_note", "runs.checks", "items.snoozed_until"),
}
WAITING = {("question", TASKS["asking"]), ("review", TASKS["review"]), ("stuck", TASKS["stuck"])}


def own_postgres(folder, services, database_url):
    return Install(folder, DATABASE_URL=database_url, REDIS_URL=f"{services.redis_url}?db=9")


def turn_back_the_clock(database_url):
    with psycopg.connect(database_url) as connection:
        (age,) = connection.execute("SELECT (now() - %s::timestamptz)::text", [KNOWN["takenAt"]]).fetchone()
        connection.execute(
            "CREATE OR REPLACE FUNCTION dibs_now() RETURNS timestamptz LANGUAGE sql AS"
            f" $$SELECT (clock_timestamp() AT TIME ZONE 'UTC' - interval '{age}') AT TIME ZONE 'UTC'$$"
        )


@pytest.fixture(scope="module")
def upgraded(services, tmp_path_factory):
    """The database of a data folder as the release left it, with its runs still live, then upgraded and served."""
    folder = tmp_path_factory.mktemp("released")
    with new_database(services) as database_url:
        load_archive(BACKUP, database_url)
        turn_back_the_clock(database_url)
        before = every_row(database_url)
        install = own_postgres(folder, services, database_url)
        install.succeeds("migrate")
        after = every_row(database_url)
        with running_server(folder, 1, DATABASE_URL=database_url, REDIS_URL=install.env["REDIS_URL"]) as server:
            install.url, install.owner = server.url, KNOWN["tokens"]["owner"]
            yield SimpleNamespace(before=before, after=after, call=install.call, url=server.url, env=install.env)


def test_the_first_migration_is_as_it_was_released():
    source = (ROOT / "migrations" / "versions" / "0001_initial.py").read_text()
    released = "bd0cf43509da8bbb413bea6b4e94b58d19e057308c582fb937504aa78b92dcbf"
    assert sha256(source.encode()).hexdigest() == released, "Change the schema in a new migration."


def test_an_upgrade_keeps_every_stored_value(upgraded):
    assert len(upgraded.before["tasks"]) > len(TASKS)
    assert lost(upgraded.before, upgraded.after, REBUILT) == []


def test_the_comparison_notices_a_changed_value_and_a_missing_row(upgraded):
    first, second, *rest = upgraded.after["tasks"]
    damaged = upgraded.after | {"tasks": [first | {"priority": "odd"}, *rest]}
    assert {row["title"] for _, row in lost(upgraded.before, damaged, REBUILT)} == {first["title"], second["title"]}


def test_every_token_works_within_its_scope(upgraded):
    scopes = {name: upgraded.call("GET /me", token)["scope"] for name, token in KNOWN["tokens"].items()}
    assert [scopes[name] for name in ("agent", "rival", "oauth", "reader")] == ["full", "write", "write", "read"]
    assert (scopes["member"], scopes["viewer"]) == ("person", "read")
    grant = {"client_id": KNOWN["oauth"]["clientId"], "refresh_token": KNOWN["oauth"]["refreshToken"]}
    renewed = requests.post(f"{upgraded.url}/oauth/token", {"grant_type": "refresh_token", **grant}).json()
    assert upgraded.call("GET /me", renewed["access_token"])["name"] == "Editor"


def test_a_live_lease_renews_and_completes_and_frees_what_waited(upgraded):
    agent, lease = KNOWN["tokens"]["agent"], KNOWN["leases"]["live"]
    assert upgraded.call("POST /runs", agent, id=TASKS["blocked"])["code"] == "dependencies_unmet"
    assert upgraded.call("POST /runs/progress", agent, leaseToken=lease)["ok"]
    assert upgraded.call("POST /runs/complete", agent, leaseToken=lease, outcome="It adds up.")["state"] == "done"
    assert upgraded.call("POST /runs", agent, id=TASKS["blocked"])["ok"]


def test_open_items_of_each_kind_can_be_settled(upgraded):
    items = upgraded.call("GET /inbox")["items"]
    assert {(item["kind"], item["taskId"]) for item in items} == WAITING
    verdicts = {"question": {"answer": "EU"}, "review": {"verdict": "accept"}, "stuck": {"verdict": "retry"}}
    for item in items:
        assert upgraded.call(f"POST /inbox/{item['id']}/resolve", **verdicts[item["kind"]])["ok"]
    heard = upgraded.call("POST /runs/progress", KNOWN["tokens"]["rival"], leaseToken=KNOWN["leases"]["asking"])
    assert heard["answers"][0]["answer"] == "EU"
    assert [upgraded.call(f"GET /tasks/{TASKS[name]}")["state"] for name in ("review", "stuck")] == ["done", "todo"]


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("approved", ["Deploy v2 to production."]),
        ("rework", ["The year is still wrong.", "Run the tests first."]),
        ("answered", ["Sans.", "Back later."]),
    ],
)
def test_the_next_run_is_told_what_people_said(upgraded, task, words):
    briefing = json.dumps(upgraded.call("POST /runs", KNOWN["tokens"]["agent"], id=TASKS[task])["briefing"])
    assert [each for each in words if each not in briefing] == []


@pytest.mark.parametrize(("word", "task"), [("footer", "rework"), ("quince", "live"), ("marmalade", "done")])
def test_search_finds_titles_comments_and_receipts(upgraded, word, task):
    assert [found["id"] for found in upgraded.call(f"GET /search?query={word}")["results"]] == [TASKS[task]]


# Not a whole worker, which would also post to the stored webhook.
REINDEX = """
from app.db.sql import database
from workers.jobs import deliver

def next_job():
    with database() as sql:
        return sql.value(str, "SELECT id FROM outbox WHERE kind = 'reindex' AND attempts = 0")

for job_id in iter(next_job, None):
    deliver(job_id)
"""


def test_an_upgrade_makes_old_progress_notes_searchable(upgraded):
    subprocess.run([sys.executable, "-c", REINDEX], cwd=ROOT, env=upgraded.env, check=True)
    (found,) = upgraded.call("GET /search?query=halfway")["results"]
    assert (found["id"], found["foundIn"]) == (TASKS["live"], "note")


def test_a_browser_stays_signed_in(upgraded):
    stored, browser = KNOWN["browser"], requests.Session()
    browser.cookies[f"{stored['cookieName']}_{upgraded.url.rpartition(':')[2]}"] = stored["cookie"]
    browser.headers["X-Dibs-Port-Key"] = stored["portKey"]
    assert "Sell gift cards" in browser.get(f"{upgraded.url}/tasks/{TASKS['idea']}").text
    assert "Water the roses" in browser.get(f"{upgraded.url}/tasks/T-1?workspace=2").text
    assert "example.com" in browser.get(f"{upgraded.url}/settings/webhooks?workspace=1").text


def test_a_password_and_an_invitation_still_work(upgraded):
    browser = requests.Session()
    invited = browser.get(upgraded.url + KNOWN["invitation"])
    assert (invited.status_code, "Workshop" in invited.text) == (200, True)
    csrf_token = re.search('name="csrf_token" value="(.*?)"', invited.text)[1]
    fields = {"email": KNOWN["ownerEmail"], "password": KNOWN["password"], "csrf_token": csrf_token}
    browser.post(f"{upgraded.url}/sign-in", fields)
    assert "Côté jardin" in browser.get(f"{upgraded.url}/workspaces").text


def test_a_backup_restores_whole_but_for_its_live_runs_and_approval(upgraded, services, tmp_path):
    with new_database(services) as database_url:
        own_postgres(tmp_path, services, database_url).succeeds("restore", BACKUP)
        restored = every_row(database_url)
    # The restore happens today, so what had a deadline has met it.
    moved_on = {int(TASKS[name].removeprefix("T-")) for name in ("live", "asking", "approved", "verifying", "snoozed")}
    counters = {"workspaces.last_event", "workspaces.next_due_at"}
    for table, row in lost(upgraded.before, restored, REBUILT | counters):
        assert table in ("tasks", "runs", "items") and row.get("task", row.get("number")) in moved_on, (table, row)
    assert lost(upgraded.before, restored, REBUILT | counters | CHANGED_AS_RUNS_END) == []
    assert [run for run in restored["runs"] if not run["ended_at"]] == []
    assert any(
        item["kind"] == "stuck" and "Deploy v2 to production." in json.dumps(item) and not item["settled_at"]
        for item in restored["items"]
    )


def without_ids(value):
    """An import gives new ids, numbers its events after the workspace's own, and makes no assignees."""
    if isinstance(value, dict):
        kept = {name: each for name, each in value.items() if name not in ("seq", "assignedBy")}
        return {name: without_ids(each) for name, each in kept.items() if not is_id(each)}
    return [without_ids(each) for each in value] if isinstance(value, list) else value


def in_camel_case(name):
    return re.sub("_(.)", lambda letter: letter[1].upper(), name)


def is_id(value):
    return isinstance(value, str) and re.fullmatch(r"[a-z]+_[0-9a-f]{16}", value)


def test_an_export_imports_whole_and_goes_on_working(team, owner, agent, clock):
    clock.set(datetime.fromisoformat(KNOWN["takenAt"]))  # Or its snooze would have run out.
    then = json.loads(EXPORT.read_bytes())
    assert imported(owner, EXPORT.read_bytes())["created"] == len(then["tasks"])
    now = exported(owner)
    sections = {name: without_ids(rows) for name, rows in then.items() if isinstance(rows, list) and name != "people"}
    # No lease or approval comes along.
    moved_on = {int(TASKS[name].removeprefix("T-")) for name in ("live", "asking", "approved", "verifying")}
    for section, row in lost(sections, now):
        assert section in ("tasks", "runs") and row.get("task", row.get("number")) in moved_on, (section, row)
    assert lost(sections, now, {*map(in_camel_case, CHANGED_AS_RUNS_END)}) == []
    assert holds(now["workspace"], then["workspace"])
    assert {(item["kind"], item["taskId"]) for item in team.inbox()} >= WAITING | {("stuck", TASKS["approved"])}
    assert "The year is still wrong." in json.dumps(agent.start_task(id=TASKS["rework"])["briefing"])
    assert [found["id"] for found in owner.search(query="marmalade")["results"]] == [TASKS["done"]]
