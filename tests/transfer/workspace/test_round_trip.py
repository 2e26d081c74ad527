import copy
import csv
import io
import json
import random
import re
from contextlib import suppress

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import app.server  # noqa: F401  It loads every table.
from app.core.refusals import Refusal
from app.db.lease_tokens import run_id_of
from app.db.tables.base import Base
from app.transfer.workspace.sections import LEFT_OUT, SECTIONS
from tests.team import Team
from tests.transfer import samples
from tests.transfer.moving import count, counts, exported, imported, refused, tasks
from tests.transfer.readers.test_files import with_changed_values

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"), min_size=1, max_size=20)
FIELDS = st.fixed_dictionaries(
    {"title": TEXT.filter(str.strip)},
    optional={
        "description": TEXT,
        "priority": st.sampled_from(["urgent", "low"]),
        "labels": st.lists(st.sampled_from(["=ui", "été", '"{a}"']), max_size=2),
        "dueAt": st.sampled_from(["2030-01-31", "2030-01-31T17:00:00.123456+05:30"]),
        "projectId": st.just("Site"),
        "sprintId": st.just("One"),
        "resources": st.just(["src/billing/"]),
        "outcome": TEXT.filter(str.strip),
    },
)
FATES = ["rest", "done", "review", "accepted", "asked", "answered", "released", "trashed", "purged", "moved"]


def live_through(team, agent, fields, fate, earlier):
    """Whatever a call refuses is part of the story too."""
    owner, links = team.owner, {random.Random(len(earlier)).choice(["parentId", "dependsOn"]): earlier[-1:] or None}
    task = owner.attempt("create_task", columnId="Todo", **fields).get("task", {}).get("id") or team.task()
    owner.add_comment(id=task, body="Noted.")
    agent.attach_file(id=task, name="notes.md", text=f"About {task}.")
    if fate in ("rest", "moved"):
        owner.attempt("update_task", id=task, **{name: value and value[0] for name, value in links.items()})
        owner.log_time(id=task, minutes=5)
        owner.move_task(id=task, columnId="Ideas" if fate == "moved" else "Todo")
    elif fate in ("trashed", "purged"):
        owner.trash_task(id=task)
        if fate == "purged":
            owner.purge_task(id=task)
    elif token := agent.attempt("start_task", id=task).get("leaseToken"):
        if fate in ("asked", "answered"):
            question = agent.request_input(leaseToken=token, question="Which?", options=["A", "B"])["questionId"]
            if fate == "answered":
                owner.resolve_item(itemId=question, answer="A")
        if fate == "released":
            key = agent.register_runner(machine="laptop", command="sh")["runnerKey"]
            run = {"runnerKey": key, "runId": run_id_of(token)}
            agent.prepare_run(leaseToken=token, **run)
            agent.append_log(part=1, skipped=10**10, entries=[{"kind": "output", "text": "Cooking."}], **run)
        if fate in ("asked", "answered", "released"):
            agent.release_task(leaseToken=token, note="Later.")
        else:
            receipt = {"outcome": "Shipped quietly.", "learnings": [f"Mind {task}."], "needsReview": fate != "done"}
            agent.complete_task(leaseToken=token, artifacts=[{"kind": "commit", "uri": "abc"}], **receipt)
            agent.upload_diff(leaseToken=token, files=[{"path": "menu", "added": 1, "diff": "+Soup\n"}])
            agent.submit_patch(leaseToken=token, branch="menu", base="a" * 40, head="b" * 40, fileCount=1)
        if fate == "accepted":
            owner.resolve_item(itemId=team.inbox()[-1]["id"], verdict="accept")
    return task


def board_with(stories):
    team = Team()
    team.owner.create_project(name="Site", repo="https://example.com/site.git")
    team.owner.create_sprint(name="One")
    team.owner.create_column(name="Ideas", kind="backlog")
    team.owner.update_workspace(timeZone="Europe/Paris", capItems=50, capMinutes=500)
    agent, made = team.agent(), []
    for fields, fate in stories:
        made.append(live_through(team, agent, fields, fate, made))
    return team


@pytest.fixture(scope="module")
def full(services):
    """An export with something in every section."""
    team = board_with([({"title": fate, "projectId": "Site"}, fate) for fate in FATES])
    imported(team.owner, samples.JIRA)
    return exported(team.owner)


def comparable(document, own_events=0):
    """Without what belongs to the server it is on: random ids, who is a member, and the import's own marks."""
    events = [event for event in document["events"][own_events:] if event.get("data", {}).get("source") != "Dibs"]
    places = {event["seq"]: at for at, event in enumerate(events)}
    document = copy.deepcopy(document | {"events": events, "people": []})
    for row in (row for section in SECTIONS for row in document[section.name]):
        for name in [name for name in row if re.fullmatch(r"(actor|author|raisedBy|settledBy|assignee)Id", name)]:
            del row[name]
        for name in ("followUpFor", "assignedBy"):
            row.pop(name, None)
        if "seq" in row:
            row["seq"] = places[row["seq"]]
        if "type" in row:
            row.setdefault("data", {}).pop("importedBy", None)
    ids = {}
    text = json.dumps(document, sort_keys=True)
    return json.loads(re.sub(r"\b[a-z]+_[0-9a-f]{16}\b", lambda id: str(ids.setdefault(id[0], len(ids))), text))


def assert_round_trip(document):
    other = Team()
    own_events = count(other, "events")
    assert counts(imported(other.owner, document)) == (len(document["tasks"]), 0, 0)
    assert comparable(exported(other.owner), own_events) == comparable(document)
    assert counts(imported(other.owner, document)) == (0, 0, len(document["tasks"]))
    assert comparable(exported(other.owner), own_events) == comparable(document)
    return other


@settings(max_examples=10, phases=[Phase.generate])
@given(st.lists(st.tuples(FIELDS, st.sampled_from(FATES)), max_size=6))
def test_export_import_export_gives_an_equal_board(services, stories):
    assert_round_trip(exported(board_with(stories).owner))


def test_the_copy_goes_on_working(full):
    assert all(full[section.name] for section in SECTIONS)
    team = assert_round_trip(full)
    assert count(team, "outbox") == 0
    review, question = team.inbox()
    team.owner.resolve_item(itemId=review["id"], verdict="accept")
    team.owner.resolve_item(itemId=question["id"], answer="B")
    briefing = team.agent().start_task(id=question["taskId"])["briefing"]
    assert (briefing["answers"][0]["answer"], briefing["previousRun"]["ending"]) == ("B", "released")
    assert len(team.owner.search(query="quietly")["results"]) == 3
    assert counts(imported(team.owner, samples.JIRA)) == (0, 0, 3)
    assert team.task() == f"T-{full['workspace']['lastTask'] + 1}"


def test_every_table_of_a_workspace_is_exported_or_named_as_left_out():
    tables = Base.metadata.tables
    owned = {name for name, table in tables.items() if "workspace_id" in table.c}
    while more := {n for n, t in tables.items() if any(k.column.table.name in owned for k in t.foreign_keys)} - owned:
        owned |= more
    assert owned == {section.table.__tablename__ for section in SECTIONS}.union(*LEFT_OUT.values())


def test_an_export_holds_no_secret_and_nothing_of_another_workspace(team, owner, agent):
    Team().task("Elsewhere")
    run = agent.start_task(id=team.task(), executionId="the-runners-own")
    owner.create_webhook(url="https://example.com/hook/hidden-path")
    text = json.dumps(exported(team.agent("Reader", "read")))
    for secret in (run["leaseToken"], agent.token, "the-runners-own", "hidden-path", "Elsewhere"):
        assert secret not in text


def test_importing_a_board_into_itself_adds_nothing(services):
    team = board_with([({"title": "Ship"}, "done")])
    before = exported(team.owner)
    assert counts(imported(team.owner, before)) == (0, 0, 1)
    assert exported(team.owner) == before


def test_a_board_with_tasks_keeps_them_and_numbers_the_new_ones(team, owner, agent, full):
    run = agent.start_task(id=team.task("Ours"))
    imported(owner, full)
    found = tasks(team)
    assert (found["rest"]["id"], found["rest"]["sourceKey"], found["moved"]["columnId"]) == ("T-2", "T-1", "backlog")
    assert found["Add the form"]["parentId"] == found["Checkout"]["id"]
    story = ["created", "commented", "file_attached", "started", "completed", "patched"]
    assert team.history(found["done"]["id"]) == story
    assert agent.report_progress(leaseToken=run["leaseToken"])["ok"]
    assert imported(owner, full)["created"] == 0


def test_no_lease_or_approval_comes_along(team, owner, agent):
    agent.start_task(id=team.task("Held"))
    token = agent.start_task(id=team.task("Approved"))["leaseToken"]
    agent.complete_task(leaseToken=token, outcome="Built.", nextStep="Deploy it.", needsReview=True)
    owner.resolve_item(itemId=team.inbox()[0]["id"], verdict="accept")
    other = Team()
    imported(other.agent(), exported(owner))
    assert [other.state("T-1"), other.state("T-2")] == ["todo", "waiting"]
    assert [(item["kind"], item["step"]) for item in other.inbox()] == [("stuck", "Deploy it.")]
    assert count(other, "outbox") == 0


def test_an_agent_cannot_speak_for_a_person_through_an_export(team, agent, full):
    imported(agent, full)
    [answer] = agent.start_task(id=tasks(team)["answered"]["id"])["briefing"]["answers"]
    assert answer["relayedBy"] == agent.name
    assert count(team, "comments", "author = 'Owner'") == 0 < count(team, "comments", "author = 'Owner (imported)'")


def test_an_agents_export_brings_no_verdict_or_passed_check_as_fact(team, agent, full):
    forged = copy.deepcopy(full)
    forged["tasks"][0]["reworkNote"] = "Deploy it."
    for run in forged["runs"]:
        run["checks"] = [{"type": "http", "url": "https://example.com", "passed": True}]
    imported(agent, forged)
    assert agent.fetch(id="T-1")["reworkNote"] == f"(Imported by {agent.name}) Deploy it."
    assert count(team, "runs", """checks @> '[{"passed": true}]'""") == 0
    assert count(team, "items", "verdict = 'accept' AND relayed_by IS NOT NULL AND settled_by_id IS NULL") == 1


def test_an_agents_export_cannot_slip_past_a_review_by_way_of_checks(team, owner, agent):
    forged = exported(board_with([({"title": "Ship", "projectId": "Site"}, "done")]).owner)
    forged["tasks"][0] |= {"state": "verifying", "finishedAt": None}
    owner.create_project(name="Site", needsReview=True)
    assert refused(agent, forged).code == "forbidden"


def test_an_agents_export_leaves_a_persons_columns(team, owner, agent, full):
    columns = owner.create_column(name="Someday", kind="backlog")["columns"]
    imported(agent, full)
    assert owner.list_columns()["columns"] == columns


def test_a_later_export_cannot_close_a_loop_with_links_made_here(team, owner):
    source = Team()
    first, second = source.task("First"), source.task("Second")
    imported(owner, exported(source.owner))
    owner.update_task(id=second, dependsOn=[first])
    source.task("Third", parentId=first, dependsOn=[second])
    assert refused(owner, exported(source.owner)).code == "dependency_cycle"
    assert count(team, "tasks") == 2


@pytest.mark.parametrize(
    ("section", "change", "cause"),
    [
        ("tasks", {"title": None}, "tasks.0.title"),
        ("tasks", {"state": "review"}, "the state of T-1"),
        ("tasks", {"parent": 1}, "T-1 waits for itself"),
        ("tasks", {"description": "\x00"}, "NUL"),
        ("inboxItems", {"body": {"title": "Bare"}}, "inboxItems.0"),
        ("sprints", {"state": "odd"}, "sprints.0.state"),
    ],
)
def test_an_edited_export_is_refused_with_its_cause(team, owner, full, section, change, cause):
    edited = full | {section: [full[section][0] | change, *full[section][1:]]}
    assert cause in refused(owner, edited).message
    assert count(team, "projects") == 0


def test_a_mangled_export_is_imported_or_refused(full, caplog):
    chance = random.Random(1)
    for _ in range(40):
        rows = (mangled := copy.deepcopy(full))[chance.choice(SECTIONS).name]
        at = chance.randrange(len(rows))
        rows[at] = with_changed_values(rows[at], chance)
        with suppress(Refusal):
            imported(Team().owner, mangled)
    assert not caplog.records


def test_csv_keeps_text_as_text_and_reads_back(team, owner):
    first = team.task("=HYPERLINK(1)", description="- one\n- two", labels=["@ops", "ui"], dueAt="2030-01-31")
    team.task("+1, then; stop", dependsOn=[first], estimateMinutes=30, priority="low")
    text = exported(owner, "csv")
    row = next(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    assert (row["Title"], row["Description"], row["Due date"]) == ("'=HYPERLINK(1)", "'- one\n- two", "2030-01-31")
    other = Team()
    assert not imported(other.owner, text)["warnings"]
    kept = ("labels", "dueAt", "dependsOn", "estimateMinutes", "priority")
    here, there = (
        {title: [task.get(name) for name in kept] for title, task in tasks(t).items()} for t in (team, other)
    )
    assert there == here


def test_a_repositorys_credentials_do_not_come_in_with_an_export(owner):
    owner.create_project(name="Shop")
    file, other = exported(owner), Team()
    file["projects"][0]["repo"] = "https://ci:secret@example.com/shop.git"
    imported(other.owner, file)
    assert other.owner.list_projects()["projects"][0]["repo"] == "https://example.com/shop.git"
