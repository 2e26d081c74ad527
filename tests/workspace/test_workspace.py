from app.core.replies import to_json


def names(client):
    return [column["name"] for column in client.list_columns()["columns"]]


def test_columns_are_added_renamed_and_moved(team, owner, agent):
    owner.create_column(name="Next up", kind="todo")
    assert names(agent) == ["Backlog", "Todo", "Next up", "Doing", "Done"]
    task = team.task(columnId="next up")
    owner.update_column(columnId="Todo", name="Ready", position=2)
    assert names(agent) == ["Backlog", "Next up", "Ready", "Doing", "Done"]
    assert agent.start_task()["task"]["id"] == task
    assert agent.refused.create_column(name="Mine", kind="done")["code"] == "forbidden"


def test_a_columns_name_cannot_mislead(owner):
    assert owner.refused.create_column(name="done", kind="done")["field"] == "name"
    assert owner.refused.update_column(columnId="Backlog", name="To do")["field"] == "name"


def test_removing_a_column_keeps_every_task_and_every_kind(team, owner):
    owner.create_column(name="Icebox", kind="backlog")
    tasks = [team.task(columnId="Icebox") for _ in range(2)]
    owner.trash_task(id=tasks[0])
    assert owner.delete_column(columnId="Icebox")["moved"] == 2
    assert [owner.fetch(id=task)["column"] for task in tasks] == ["Backlog"] * 2
    assert "only" in owner.refused.delete_column(columnId="Backlog")["message"]


def test_only_an_owner_changes_the_cap_and_time_zone(team, owner, agent):
    assert team.person().refused.update_workspace(capItems=99)["code"] == "forbidden"
    assert owner.refused.update_workspace(timeZone="../etc/passwd")["field"] == "timeZone"
    owner.update_workspace(name="Studio", timeZone="america/new york", capItems=2)
    state = agent.get_board_state()
    assert (state["workspace"], state["timeZone"], state["cap"]["limit"]) == ("Studio", "America/New_York", 2)
    owner.update_workspace(clear=["capItems"])
    assert agent.get_board_state()["cap"]["limit"] == 10


def test_board_state_counts_and_shows_runs_without_their_tokens(team, agent):
    held, trashed, _ = team.task(), team.task(), team.task()
    agent.start_task(id=held)
    agent.trash_task(id=trashed)
    state = agent.get_board_state()
    assert [column["count"] for column in state["columns"]] == [0, 1, 1, 0]
    assert [(run["id"], run["holder"]) for run in state["liveRuns"]] == [(held, "Claude Code")]
    assert [each["name"] for each in state["people"] + state["connections"]] == ["Owner", "Claude Code"]
    assert b"lt_" not in to_json(state)


def test_board_state_stays_small_and_says_what_it_cut(owner, agent):
    for _ in range(6):
        owner.bulk_create_tasks(tasks=[{"title": "Long " * 99, "columnId": "Todo"}] * 200)
    for _ in range(25):
        agent.start_task()
    state = agent.get_board_state()
    assert [column["count"] for column in state["columns"]] == [0, "1000+", 25, 0]
    assert "liveRuns" in state["cut"]
    assert len(to_json(state)) < 6000


def test_people_log_and_take_back_their_own_time(team, owner, agent):
    task, member = team.task(), team.person()
    agent.start_task()
    theirs = member.log_time(id=task, minutes=30, note="Review")["timeLog"]
    owners = owner.log_time(id=task, minutes=15, day="2020-01-31")["timeLog"]
    assert agent.list_time_logs(id=task) == {"ok": True, "timeLogs": [theirs, owners], "totalMinutes": 45}
    assert agent.refused.log_time(id=task, minutes=1)["code"] == "forbidden"
    assert owner.refused.log_time(id=task, minutes=1, day="2999-01-01")["field"] == "day"
    assert member.refused.delete_time_log(timeLogId=owners["id"])["code"] == "forbidden"
    member.delete_time_log(timeLogId=theirs["id"])
    assert owner.list_time_logs(id=task)["totalMinutes"] == 15
