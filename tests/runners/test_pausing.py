import pytest


def register(agent, **more):
    reply = agent.register_runner(**{"machine": "laptop", "command": "claude"} | more)
    return reply["runnerId"], reply["runnerKey"]


def states(client):
    return {runner["id"]: runner["state"] for runner in client.list_runners()["runners"]}


def test_a_paused_workspace_starts_nothing_and_live_runs_go_on(team, owner, agent):
    held, waiting = team.task(), team.task()
    lease = agent.start_task(id=held)["leaseToken"]
    assert agent.refused.pause()["code"] == "forbidden"
    owner.pause(reason="Release day")
    for how in ({}, {"id": waiting}, {"title": "Another"}):
        refusal = agent.refused.start_task(**how)
        assert (refusal["code"], refusal["reason"]) == ("paused", "Release day")
    work = agent.get_my_work()
    assert not work["canStart"] and "ready" not in work
    assert agent.complete_task(leaseToken=lease, outcome="Done.", next=True)["next"]["code"] == "paused"
    assert agent.refused.resume()["code"] == "forbidden"
    assert owner.resume()["pauses"] == []
    assert agent.start_task()["task"]["id"] == waiting


def test_the_queue_goes_round_a_paused_project(team, owner, agent):
    owner.create_project(name="Shop")
    first, second = team.task(projectId="Shop", priority="urgent"), team.task()
    owner.pause(projectId="Shop")
    assert [task["id"] for task in agent.get_my_work()["ready"]] == [second]
    assert agent.start_task()["task"]["id"] == second
    assert {agent.refused.start_task(**how)["code"] for how in ({}, {"id": first}, {"projectId": "Shop"})} == {"paused"}
    assert len(owner.resume()["pauses"]) == 1
    owner.delete_project(projectId="Shop")
    assert agent.list_runners()["pauses"] == [] and agent.start_task()["task"]["id"] == first


@pytest.mark.parametrize(
    "limit", [lambda owner: owner.pause, lambda owner: lambda **on: owner.set_budget(tokens=9, **on)]
)
def test_an_agent_cannot_take_work_out_from_under_a_projects_pause_or_budget(team, owner, agent, limit):
    owner.create_project(name="Shop")
    owner.create_project(name="Free")
    task = team.task(projectId="Shop")
    limit(owner)(projectId="Shop")
    refusals = [
        agent.refused.update_task(id=task, projectId="Free"),
        agent.refused.update_task(id=task, clear=["projectId"]),
        agent.refused.create_task(title="The real work", parentId=task, projectId="Free"),
        agent.refused.update_project(projectId="Shop", name="Old shop"),
        agent.refused.update_project(projectId="Shop", repo="https://example.com/else.git"),
    ]
    assert {refusal["code"] for refusal in refusals} == {"forbidden"}
    owner.update_task(id=task, projectId="Free")


def test_a_runners_pause_holds_it_alone_and_outlasts_a_restart(team, owner, agent, clock):
    for _ in range(3):
        team.task()
    (one, key), (other, other_key) = register(agent, instance="a"), register(agent, instance="b")
    lease = agent.start_task(runnerKey=key)["leaseToken"]
    assert states(agent) == {one: "busy", other: "idle"}
    owner.pause(runnerId=one)
    assert agent.refused.start_task(runnerKey=key)["code"] == "paused" == agent.refused.start_task()["code"]
    agent.start_task(runnerKey=other_key)
    agent.complete_task(leaseToken=lease, outcome="Done.")
    clock.advance(seconds=40)
    assert states(agent) == {one: "offline", other: "offline"}
    again, key = register(agent, instance="a")
    assert states(agent) == {again: "paused", other: "offline"}
    assert agent.refused.start_task(runnerKey=key)["code"] == "paused"
    assert owner.resume(runnerId=one)["pauses"] == []
    agent.start_task(runnerKey=key)


def test_stopping_a_task_puts_it_in_backlog_and_its_next_receipt_is_reviewed(team, owner, agent):
    task = team.task()
    lease = agent.start_task()["leaseToken"]
    agent.request_input(leaseToken=lease, question="Which?")
    assert agent.refused.stop_task(id=task, reason="Mine")["code"] == "forbidden"
    stopped = owner.stop_task(id=task, reason="Wrong approach")
    assert stopped["state"] == "backlog" and stopped == owner.stop_task(id=task, reason="Wrong approach")
    assert "Wrong approach" in agent.refused.report_progress(leaseToken=lease)["message"]
    assert agent.refused.start_task()["code"] == "nothing_ready" and not owner.list_inbox()["items"]
    owner.move_task(id=task, columnId="Todo")
    again = agent.start_task()
    assert "Wrong approach" in str(again["briefing"])
    assert agent.complete_task(leaseToken=again["leaseToken"], outcome="Done.")["state"] == "review"
