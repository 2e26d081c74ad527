import pytest

from app.change import change
from app.sprints.names import name_after
from tests.http.pages.pages import Plain


@pytest.fixture
def sprint(owner):
    owner.create_sprint(name="January 2027")
    return owner.start_sprint(sprintId="January 2027")["sprint"]["id"]


def counts(owner, sprint):
    shown = next(each for each in owner.list_sprints()["sprints"] if each["id"] == sprint)
    return shown["doneCount"], shown["taskCount"], shown.get("carriedCount")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Sprint 9", "Sprint 10"),
        ("S01", "S02"),
        ("Sprint 3 2027", "Sprint 4 2027"),
        ("2027-W09", "2027-W10"),
        ("January 2027", "February 2027"),
        ("Dec 2027", "Jan 2028"),
        ("Q4 2027", "Q1 2028"),
        ("2027-12", "2028-01"),
        ("Launch", "Launch 2"),
        ("Launch 2027", "Launch 2027 (2)"),
        ("2027-01-31", "2027-01-31 (2)"),
    ],
)
def test_the_next_sprint_is_named_as_a_person_would(name, expected):
    assert name_after(name) == expected


def test_work_never_goes_unasked_to_a_sprint_whose_time_has_passed(team, owner, sprint):
    owner.create_sprint(name="Cycle 7", startDate="2023-03-01", endDate="2023-03-14")
    owner.create_sprint(name="February 2027", startDate="2023-04-01")
    team.task(sprintId=sprint)
    assert owner.complete_sprint()["carriedTo"]["name"] == "February 2027 (2)"


def test_work_can_go_to_a_named_new_sprint_or_to_none(team, owner, sprint):
    task = team.task(sprintId=sprint)
    assert owner.refused.complete_sprint(carryToNew="Beta", carryToNone=True)["field"] == "carryTo"
    owner.start_sprint(sprintId=owner.complete_sprint(carryToNew="Beta")["carriedTo"]["name"])
    assert owner.complete_sprint(carryToNone=True)["carriedOver"] == 1
    assert "sprintId" not in owner.fetch(id=task)


def test_a_completed_sprint_keeps_its_figures_and_history_alone_gives_the_same(team, owner, server, sprint, clock):
    for column in ("Done", "Done", "Done", "Done", "Todo", "Todo", "Doing", "Todo"):
        team.task(sprintId=sprint, columnId=column)
    owner.trash_task(id="T-4")
    owner.archive_task(id="T-3")
    owner.archive_task(id="T-8")
    owner.complete_sprint()
    assert counts(owner, sprint) == (3, 6, 3)

    clock.advance(days=1)
    owner.move_task(id="T-1", columnId="Backlog")
    owner.update_task(id="T-2", sprintId="February 2027")
    owner.restore_task(id="T-4")
    owner.update_task(id="T-5", columnId="Done", sprintId=sprint)
    owner.trash_task(id="T-6")
    owner.purge_task(id="T-6")
    assert counts(owner, sprint) == (3, 6, 3)
    browser = Plain(server, owner)
    page = browser.get(f"/sprints?show={sprint}").text
    for expected in ("3 of 6 done · 3 carried over", "Carried over to February 2027", "finished-T-2", "carried-T-5"):
        assert expected in page
    assert "unplanned-T-1" in browser.get("/sprints").text

    with change(team.dibs) as c:
        c.defer("UPDATE sprints SET finished_tasks = NULL, carried_tasks = NULL WHERE id = %(id)s", id=sprint)
        c.defer("SELECT dibs_recall_sprints(%(ws)s)")
    (row,) = team.rows("SELECT * FROM sprints WHERE workspace_id = %(ws)s AND state = 'completed'")
    assert (row.finished_tasks, len(row.carried_tasks), row.carried_to) == ([1, 2, 3], 3, "February 2027")
    assert {5, 7} < set(row.carried_tasks)
