import json

from app.change import change
from app.db.events import EventType
from tests.http.pages.pages import Plain
from tests.steps import finish, start
from tests.team import Team
from tests.transfer.moving import exported, imported


def test_renaming_or_sorting_columns_changes_no_past_figure(team, owner, clock):
    owner.move_task(id=team.task(), columnId="Doing")
    team.task(columnId="Doing")
    clock.advance(hours=5)
    for task in ("T-1", "T-2"):
        owner.move_task(id=task, columnId="Done")
    before = owner.get_insights(days=30)
    clock.advance(minutes=30)
    owner.update_column(columnId="Doing", name="Building")
    owner.create_column(name="Shipped", kind="done")
    owner.move_task(id="T-1", columnId="Shipped")
    assert owner.get_insights(days=30)["medianCycle"] == before["medianCycle"]
    assert before["medianCycle"] // 60 == 300


def test_an_older_export_gets_its_figures_from_its_history(team, owner, agent, clock):
    owner.update_column(columnId="Doing", name="Building")
    sprint = owner.start_sprint(sprintId=owner.create_sprint(name="One")["sprint"]["id"])["sprint"]["id"]
    team.task(sprintId=sprint, columnId="Building")
    start(agent, team.task(sprintId=sprint))
    clock.advance(minutes=5)
    owner.move_task(id="T-1", columnId="Done")
    owner.complete_sprint()
    document = exported(owner)
    older = exported(owner)
    for row in older["sprints"] + older["tasks"]:
        for name in ("finishedTasks", "carriedTasks", "carriedTo", "enteredDoingAt"):
            row.pop(name, None)
    for each, first in ((document, 2), (older, 1)):
        other = Team()
        if first > 1:
            other.task("Takes the first number")
        imported(other.owner, json.dumps(each))
        (row,) = other.rows("SELECT * FROM sprints WHERE workspace_id = %(ws)s AND state = 'completed'")
        figures = other.owner.get_insights()
        assert (row.finished_tasks, row.carried_tasks) == ([first], [first + 1])
        assert (figures["medianCycle"] // 60, figures["audit"]["overrides"]) == (5, 0)


def test_completing_a_sprint_is_no_override_even_in_older_history(team, owner, agent):
    sprint = owner.start_sprint(sprintId=owner.create_sprint(name="One")["sprint"]["id"])["sprint"]["id"]
    start(agent, team.task())
    owner.update_task(id="T-1", sprintId=sprint)
    owner.complete_sprint()
    with change(team.dibs) as c:
        c.event(EventType.UPDATED, 1, changes={"sprintId": {"from": sprint}}, override=True)
        c.event(EventType.SPRINT_COMPLETED, sprintId=sprint)
    (row,) = owner.list_audit(kind="overrides")["rows"]
    assert (row["detail"], row["who"], row.keys() & {"changed", "endings"}) == ("sprintId", "Owner", set())


def test_no_project_lists_only_work_of_no_project(team, owner, agent, server):
    owner.create_project(name="Shop")
    finish(agent, team.task(projectId="Shop"))
    finish(agent, team.task())
    assert [row["taskId"] for row in owner.list_audit(kind="runs", projectId="-")["rows"]] == ["T-2"]
    assert owner.get_insights(projectId="-")["done"] == 1
    assert 'href="/insights?projectId=-">No project' in Plain(server, owner).get("/insights").text


def test_work_is_counted_in_hours(team, owner, server):
    sprint = owner.create_sprint(name="One")["sprint"]["id"]
    task = team.task(sprintId=sprint, estimateMinutes=70 * 60)
    for minutes in (1400, 1400, 1430):
        owner.log_time(id=task, minutes=minutes)
    browser = Plain(server, owner)
    page = browser.get(f"/tasks/{task}").text
    assert (">70 h<" in page, ">70 h 30 min<" in page) == (True, True)
    assert "70 h estimated to go" in browser.get("/sprints").text
