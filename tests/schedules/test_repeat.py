from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.claims.rules.deadlines import catch_up
from app.core.cron import times_after
from tests.steps import at_once, finish, start
from tests.team import Team
from tests.transfer.moving import exported, imported

DAILY = "0 9 * * *"


@pytest.fixture
def monday(clock):
    """08:00 UTC."""
    clock.set(datetime(2035, 1, 1, 8, tzinfo=UTC))
    return clock


def copies(team):
    statement = "SELECT number FROM tasks WHERE workspace_id = %(ws)s AND copy_of IS NOT NULL ORDER BY number"
    return [f"T-{row.number}" for row in team.rows(statement)]


@pytest.mark.parametrize("column", ["Backlog", "Todo"])
def test_a_template_is_never_handed_out_and_puts_a_copy_in_todo(team, owner, agent, monday, column):
    owner.create_project(name="Site")
    terms = {"outcome": "No broken link.", "needsReview": True, "labels": ["chore"], "resources": ["docs/"]}
    terms |= {"verification": [{"type": "string_check", "absent": "broken"}], "description": "All of them."}
    template = team.task("Check links", repeat=DAILY, columnId=column, projectId="Site", dueAt="2035-01-01", **terms)
    assert agent.refused.start_task()["code"] == "nothing_ready"
    assert agent.refused.start_task(id=template)["code"] == "not_startable"
    monday.advance(hours=1)
    copy = agent.start_task()["task"]
    assert copy.items() >= (terms | {"title": "Check links", "copyOf": template}).items()
    assert copy["projectId"] == owner.fetch(id=template)["projectId"]
    assert not copy.keys() & {"repeat", "dueAt"}
    assert owner.fetch(id=template)["nextCopyAt"] == "2035-01-02T09:00:00.000Z"


def test_no_copy_is_made_while_the_last_is_unfinished_and_the_next_hears_its_outcome(team, agent, monday):
    team.task(repeat=DAILY)
    monday.advance(hours=1)
    assert copies(team) == ["T-2"]
    monday.advance(days=1)
    finish(agent, "T-2", outcome="Mended three links.", notDone=["The blog."])
    assert copies(team) == ["T-2"]
    monday.advance(days=1)
    last = agent.start_task(id="T-3")["briefing"]["lastCopy"]
    assert (last["id"], last["outcome"], last["notDone"]) == ("T-2", "Mended three links.", ["The blog."])


def test_missed_times_make_one_copy_however_many_workers_find_them(team, owner, monday):
    template = team.task(repeat="*/5 * * * *")
    monday.advance_with_no_server(days=9, minutes=1)
    at_once(catch_up, [team.id] * 4)
    assert copies(team) == ["T-2"]
    assert owner.fetch(id=template)["nextCopyAt"] == "2035-01-10T08:05:00.000Z"


@pytest.mark.parametrize("stop", ["trash_task", "archive_task"])
def test_a_template_off_the_board_makes_no_copies_and_owes_none(team, owner, monday, stop):
    template = team.task(repeat=DAILY)
    owner.expect(True, stop, id=template)
    monday.advance(days=3)
    assert owner.restore_task(id=template)["task"]["nextCopyAt"] == "2035-01-04T09:00:00.000Z"
    assert not copies(team)


def test_the_first_copy_waits_for_the_templates_own_start(team, owner, monday):
    template = team.task(repeat=DAILY, notBefore="2035-02-01T09:00")
    assert owner.fetch(id=template)["nextCopyAt"] == "2035-02-01T09:00:00.000Z"
    monday.advance(days=31, hours=1)
    assert "notBefore" not in owner.fetch(id="T-2")


def test_times_follow_the_workspaces_time_zone(team, owner, monday):
    template = team.task(repeat=DAILY)
    owner.update_workspace(timeZone="America/New_York")
    assert owner.fetch(id=template)["nextCopyAt"] == "2035-01-01T14:00:00.000Z"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("2035-03-24T12:00Z", ["03-25 01:00", "03-26 00:30"]),  # 02:30 is skipped.
        ("2035-10-27T12:00Z", ["10-28 00:30", "10-29 01:30"]),  # It comes twice.
        ("2035-10-28T01:10Z", ["10-29 01:30", "10-30 01:30"]),  # Asked between the two.
    ],
)
def test_a_daily_time_comes_once_on_the_days_that_clocks_change(after, expected):
    times = times_after("30 2 * * *", datetime.fromisoformat(after), ZoneInfo("Europe/Berlin"))
    assert [f"{time:%m-%d %H:%M}" for time in islice(times, 2)] == expected


@given(
    st.sampled_from(["30 2 * * *", "0 0 * * *", "*/20 * * * *", "0,30 1-3 * * *", "15 * * * *"]),
    st.sampled_from([("Europe/Berlin", 3, 25), ("Europe/Berlin", 10, 28), ("Australia/Lord_Howe", 4, 1)]),
    st.integers(-24 * 60, 4 * 60),
)
def test_times_only_move_forward(line, change, minutes):
    zone, month, day = change
    moment = datetime(2035, month, day, tzinfo=UTC) + timedelta(minutes=minutes)
    times = [moment, *islice(times_after(line, moment, ZoneInfo(zone)), 6)]
    assert all(timedelta() < later - earlier <= timedelta(hours=25) for earlier, later in pairwise(times))


@pytest.mark.parametrize("line", ["daily", "* * * * * *", "61 * * * *", "0 0 31 2 *", "0 0 */31 2 1#5", "９ * * * *"])
def test_a_line_that_names_no_time_is_refused(owner, line):
    assert owner.refused.create_task(title="Chore", repeat=line)["field"] == "repeat"


def test_only_a_person_sets_repeat_or_changes_a_template(configure, team, owner, agent):
    configure(lock_enforcement="off")
    owner.create_sprint(name="Sprint")
    template, plain = team.task(repeat=DAILY), team.task()
    for operation, arguments in [
        ("create_task", {"title": "Chore", "repeat": DAILY}),
        ("bulk_create_tasks", {"tasks": [{"title": "Chore", "repeat": DAILY}]}),
        ("update_task", {"id": plain, "repeat": DAILY}),
        ("update_task", {"id": template, "clear": ["repeat"]}),
        ("update_task", {"id": template, "priority": "low"}),
        ("move_task", {"id": template, "columnId": "Done"}),
        ("add_task_to_sprint", {"id": template, "sprintId": "Sprint"}),
        ("trash_task", {"id": template}),
        ("run_now", {"id": template}),
    ]:
        assert agent.attempt(operation, **arguments).get("code") == "forbidden", (operation, arguments)


def test_nothing_can_be_left_waiting_for_a_template(team, owner, agent):
    template, needed, parent, held = team.task(repeat=DAILY), team.task(), team.task(), team.task()
    team.task(dependsOn=[needed], parentId=parent)
    start(agent, held)
    for field, value in {"dependsOn": [template], "parentId": template}.items():
        assert owner.refused.create_task(title="Waits", **{field: value})["field"] == field
    for task in (needed, parent, held, team.task(columnId="Done")):
        assert owner.refused.update_task(id=task, repeat=DAILY)["field"] == "repeat"


def test_run_now_makes_one_copy_and_keeps_the_next_time(team, owner, monday):
    template = team.task(repeat=DAILY)
    assert owner.run_now(id=template)["task"]["state"] == "todo"
    assert owner.refused.run_now(id=template)["copyId"] == "T-2"
    assert owner.refused.run_now(id="T-2")["field"] == "id"
    owner.trash_task(id="T-2")
    monday.advance(hours=1)
    assert copies(team) == ["T-2", "T-3"]


def test_a_copy_outlives_its_template(team, owner):
    owner.run_now(id=team.task(repeat=DAILY))
    owner.trash_task(id="T-1")
    owner.purge_task(id="T-1")
    assert "copyOf" not in owner.fetch(id="T-2")


def test_times_go_through_export_and_import(team, owner, monday):
    owner.run_now(id=team.task(repeat=DAILY))
    team.task(parentId=team.task(notBefore="2035-01-02"))
    other = Team()
    other.task(columnId="Backlog")
    imported(other.owner, exported(owner))
    assert other.owner.fetch(id="T-3")["copyOf"] == "T-2"
    assert other.owner.fetch(id="T-2")["nextCopyAt"] == "2035-01-01T09:00:00.000Z"
    assert other.agent().refused.start_task(id="T-5")["notBefore"] == "2035-01-02T00:00:00.000Z"
    monday.advance(days=1)
    start(other.agent("Second"), "T-5")


def test_an_edited_export_may_use_a_nickname(team, owner):
    team.task(repeat=DAILY)
    document, other = exported(owner), Team()
    document["tasks"][0]["repeat"] = "@daily"
    imported(other.owner, document)
    assert other.owner.fetch(id="T-1")["repeat"] == "0 0 * * *"


def test_an_agents_import_makes_no_template(team, owner):
    team.task(repeat=DAILY)
    other = Team()
    imported(other.agent(), exported(owner))
    task = other.owner.fetch(id="T-1")
    assert (task["state"], task.get("repeat")) == ("backlog", None)
