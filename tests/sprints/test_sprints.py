import pytest

from tests.steps import at_once


@pytest.fixture
def sprint(agent):
    agent.create_sprint(name="Sprint 9", goal="Ship")
    return agent.start_sprint(sprintId="sprint 9")["sprint"]


def test_one_sprint_is_active(agent, sprint):
    agent.create_sprint(name="Next")
    assert agent.refused.start_sprint(sprintId="Next")["activeSprintId"] == sprint["id"]
    assert agent.start_sprint(sprintId=sprint["id"])["sprint"] == agent.get_active_sprint()["sprint"] == sprint
    assert [each["state"] for each in agent.list_sprints()["sprints"]] == ["active", "planned"]


def test_completing_carries_unfinished_work_over_and_leaves_runs_alone(team, owner, agent, rival, sprint):
    done, held = team.task(sprintId=sprint["id"]), team.task()
    agent.add_task_to_sprint(id=held)
    agent.complete_task(leaseToken=agent.start_task(id=done)["leaseToken"], outcome="Done")
    token = rival.start_task(id=held)["leaseToken"]
    result = owner.complete_sprint()
    assert "override" not in owner.get_task_history(id=held)["events"][-1]
    assert (result["carriedOver"], result["carriedTo"]["name"]) == (1, "Sprint 10")
    assert [agent.fetch(id=task)["sprintId"] for task in (done, held)] == [sprint["id"], result["carriedTo"]["id"]]
    assert rival.complete_task(leaseToken=token, outcome="Done")["state"] == "done"
    assert agent.complete_sprint(sprintId=sprint["id"])["carriedOver"] == 0
    assert "sprint" not in agent.get_active_sprint()
    assert "completed" in agent.refused.add_task_to_sprint(id=held, sprintId=sprint["id"])["message"]


def test_an_agent_cannot_carry_over_a_task_that_is_held_or_before_a_person(team, owner, agent, rival, sprint):
    free, held = team.task(sprintId=sprint["id"]), team.task(sprintId=sprint["id"], needsReview=True)
    token = rival.start_task(id=held)["leaseToken"]
    refusal = agent.refused.complete_sprint()
    assert (refusal["code"], refusal["holder"], team.history(held)[-1]) == ("locked_by_other", rival.name, "refused")
    rival.complete_task(leaseToken=token, outcome="Done")
    assert agent.refused.complete_sprint()["code"] == "forbidden"
    assert (agent.fetch(id=free)["sprintId"], len(agent.list_sprints()["sprints"])) == (sprint["id"], 1)
    owner.resolve_item(itemId=team.inbox()[0]["id"], verdict="accept")
    assert agent.complete_sprint()["carriedOver"] == 1


@pytest.mark.parametrize(("choice", "expected"), [(None, "Sooner"), ("Later", "Later")])
def test_work_goes_to_the_named_or_the_soonest_planned_sprint(team, agent, sprint, choice, expected):
    agent.create_sprint(name="Later", startDate="2040-02-01")
    agent.create_sprint(name="Sooner", startDate="2040-01-01T09:00:00Z")
    team.task(sprintId=sprint["id"])
    assert agent.refused.complete_sprint(carryTo="Never")["field"] == "carryTo"
    assert agent.complete_sprint(carryTo=choice)["carriedTo"]["name"] == expected


def test_joining_and_leaving_a_sprint_meet_the_lease(team, agent, rival, sprint):
    task = team.task()
    token = agent.start_task()["leaseToken"]
    assert rival.refused.add_task_to_sprint(id=task)["code"] == "locked_by_other"
    assert agent.add_task_to_sprint(id=task, leaseToken=token)["task"]["sprintId"] == sprint["id"]
    assert [each["id"] for each in agent.get_active_sprint()["tasks"]] == [task]
    assert rival.refused.remove_task_from_sprint(id=task)["code"] == "locked_by_other"
    assert "sprintId" not in agent.remove_task_from_sprint(id=task, leaseToken=token)["task"]


def test_a_person_edits_and_deletes_sprints(team, owner, sprint):
    task = team.task(sprintId=sprint["id"])
    assert owner.refused.update_sprint(sprintId=sprint["id"], endDate="2001-01-01")["field"] == "endDate"
    assert owner.refused.create_sprint(name="SPRINT 9")["field"] == "name"
    edited = owner.update_sprint(sprintId=sprint["id"], name="Launch", clear=["goal", "startDate"])["sprint"]
    assert edited == {"id": sprint["id"], "name": "Launch", "state": "active", "taskCount": 1, "doneCount": 0}
    owner.delete_sprint(sprintId="Launch")
    assert "sprintId" not in owner.fetch(id=task)


def test_a_field_cannot_be_both_set_and_cleared(owner, sprint):
    assert owner.refused.update_sprint(sprintId=sprint["id"], goal="Launch", clear=["goal"])["field"] == "clear"
    assert owner.get_active_sprint()["sprint"]["goal"] == "Ship"


def test_of_sprints_started_at_once_one_becomes_active(agent):
    sprints = [agent.create_sprint(name=f"Sprint {n}")["sprint"]["id"] for n in range(6)]
    assert sum(at_once(lambda sprint: agent.attempt("start_sprint", sprintId=sprint)["ok"], sprints)) == 1


def test_ids_go_by_the_names_that_a_model_would_guess(team, agent, sprint):
    assert agent.add_task_to_sprint(task_id=team.task())["task"]["sprintId"] == sprint["id"]
    assert agent.complete_sprint(id=sprint["id"])["carriedOver"] == 1
