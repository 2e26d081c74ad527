from app.spending.operations import withdraw_yesterdays_alerts
from tests.runners.test_pausing import register
from tests.team import Team
from tests.transfer.moving import exported, imported


def spend(agent, task, **usage):
    agent.complete_task(leaseToken=agent.start_task(id=task)["leaseToken"], outcome="Done.", usage=usage)


def total(client):
    (day,) = client.get_spending()["days"]
    return day["tokens"], day["costUsd"]


def test_a_run_is_counted_once_and_the_clients_figures_win(team, owner, agent):
    team.task()
    _, key = register(agent)
    run = agent.start_task(runnerKey=key)
    own = {"runnerKey": key, "runId": run["runId"]}
    for tokens in (100, 300, 300, 200):
        agent.report_usage(tokens=tokens, **own)
    for _ in range(2):
        agent.complete_task(leaseToken=run["leaseToken"], outcome="Done.", usage={"tokens": 1, "costUsd": 5})
    assert total(owner) == (300, 5)
    agent.report_usage(costUsd=0.25, **own)
    assert total(owner) == (300, 0.25)
    assert agent.list_runners()["runners"][0]["today"] == {"tokens": 300, "costUsd": 0.25}
    assert owner.get_spending()["runners"][0]["name"] == "claude on laptop"
    assert agent.refused.report_usage(**own | {"runnerKey": register(agent)[1]})["code"] == "not_found"


def test_an_alert_that_a_receipts_guess_raised_goes_when_the_client_gives_its_figure(team, owner, agent):
    owner.set_budget(costUsd=5)
    team.task()
    _, key = register(agent)
    run = agent.start_task(runnerKey=key)
    agent.complete_task(leaseToken=run["leaseToken"], outcome="Done.", usage={"costUsd": 9})
    agent.report_usage(runnerKey=key, runId=run["runId"], costUsd=0.5)
    assert not team.inbox()
    spend(agent, team.task(), costUsd=5)
    assert ["$5.50" in item["message"] for item in team.inbox()] == [True]


def test_a_spent_budget_refuses_until_tomorrow_and_people_are_told_once(team, owner, agent, clock):
    assert agent.refused.set_budget(costUsd=100)["code"] == "forbidden"
    owner.set_budget(costUsd=0.8)
    first, second, last, waiting = (team.task() for _ in range(4))
    lease = agent.start_task(id=last)["leaseToken"]
    spend(agent, first, costUsd=0.7)
    spend(agent, second, costUsd=0.1)
    refusal = agent.refused.start_task()
    assert (refusal["code"], refusal["spent"]["costUsd"]) == ("budget_spent", 0.8)
    inbox = owner.list_inbox()
    assert [item["kind"] for item in inbox["items"]] == ["alert"] and inbox["queueSize"] == 0
    owner.resolve_item(itemId=inbox["items"][0]["id"], verdict="done")
    agent.complete_task(leaseToken=lease, outcome="Done.", usage={"costUsd": 1})
    owner.trash_task(id=last)
    owner.empty_trash()
    assert agent.refused.start_task(id=waiting)["code"] == "budget_spent" and not owner.list_inbox()["items"]
    clock.advance(days=1)
    spend(agent, waiting, costUsd=1)
    withdraw_yesterdays_alerts()
    assert len(owner.list_inbox()["items"]) == 1
    clock.advance(days=1)
    withdraw_yesterdays_alerts()
    assert not owner.list_inbox()["items"]


def test_a_projects_budget_stops_that_project_alone_until_it_is_raised(team, owner, agent):
    owner.create_project(name="Shop")
    owner.set_budget(projectId="Shop", tokens=1000)
    spend(agent, team.task(projectId="Shop"), tokens=1000)
    held_back, free = team.task(projectId="Shop"), team.task()
    assert agent.start_task()["task"]["id"] == free and agent.refused.start_task()["code"] == "budget_spent"
    owner.set_budget(projectId="Shop", tokens=2000)
    assert agent.start_task()["task"]["id"] == held_back and not owner.list_inbox()["items"]
    assert owner.set_budget(projectId="Shop")["budgets"] == []


def test_an_export_carries_spending_budgets_and_pauses(team, owner, agent):
    owner.create_project(name="Shop")
    owner.set_budget(projectId="Shop", tokens=1000)
    spend(agent, team.task(projectId="Shop"), tokens=1500)
    owner.pause(reason="Moving house")
    there = Team()
    imported(there.owner, exported(owner))
    (budget,) = there.owner.get_spending()["budgets"]
    assert (budget["tokens"], budget["today"]["tokens"], budget["spent"]) == (1000, 1500, True)
    assert there.agent().refused.start_task()["reason"] == "Moving house"
