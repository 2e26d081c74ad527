import pytest

from app.change import change
from app.inbox.approvals import after_restore
from tests.steps import finish, item_of, review, start


@pytest.fixture
def approved(team, agent, owner):
    task, item = review(team, agent, nextStep="Deploy 1.2.")
    assert owner.resolve_item(itemId=item, verdict="accept")["approvedStep"] == "Deploy 1.2."
    return task


def test_the_step_runs_once_with_no_second_review(team, agent, approved):
    run = agent.start_task()
    assert (run["task"]["id"], run["briefing"]["approvedStep"]) == (approved, "Deploy 1.2.")
    assert agent.complete_task(leaseToken=run["leaseToken"], outcome="Deployed.")["state"] == "done"


@pytest.mark.parametrize("receipt", [{"nextStep": "Announce it."}, {"needsReview": True}])
def test_a_steps_receipt_is_reviewed_if_it_asks_for_more(agent, approved, receipt):
    assert finish(agent, approved, **receipt)["state"] == "review"


def test_the_work_can_be_accepted_without_its_step(team, agent, owner):
    _, item = review(team, agent, nextStep="Deploy.")
    assert owner.resolve_item(itemId=item, verdict="accept", approveNextStep="false")["state"] == "done"


def test_it_goes_first_to_the_connection_that_proposed_it(rival, approved, clock):
    assert rival.refused.start_task()["offeredToAnother"] == 1
    clock.advance(seconds=301)
    assert rival.start_task()["task"]["id"] == approved


@pytest.mark.parametrize("ending", ["expire", "release", "force", "take over", "restore"])
def test_an_interrupted_step_is_stuck_until_a_person_retries(team, agent, owner, approved, clock, ending):
    token = start(agent, approved)
    match ending:
        case "expire":
            clock.advance(minutes=21)
        case "release":
            agent.release_task(leaseToken=token)
        case "force":
            owner.force_release(id=approved, reason="Stop.")
        case "take over":
            clock.advance(minutes=6)
            assert agent.refused.start_task(id=approved, takeOver=True)["code"] == "not_startable"
        case "restore":
            with change(team.dibs) as c:
                after_restore(c)
    item = item_of(team, approved)
    assert (item["kind"], item["reason"], item["step"]) == ("stuck", "step_interrupted", "Deploy 1.2.")
    assert agent.refused.start_task(id=approved)["state"] == "waiting"
    owner.resolve_item(itemId=item["id"], verdict="retry")
    assert agent.start_task()["briefing"]["approvedStep"] == "Deploy 1.2."


def test_an_unused_approval_lapses(team, owner, approved, clock):
    clock.advance(hours=72, seconds=1)
    item = item_of(team, approved)
    assert item["reason"] == "step_lapsed"
    assert owner.resolve_item(itemId=item["id"], verdict="done")["state"] == "done"


def test_a_persons_move_withdraws_the_approval_for_good(team, agent, owner, approved):
    owner.move_task(id=approved, columnId="Backlog")
    owner.move_task(id=approved, columnId="Todo")
    assert "approvedStep" not in agent.start_task()["briefing"]


def test_a_done_card_offers_its_step_once(team, agent, owner):
    task = team.task()
    run = agent.start_task(id=task)
    agent.complete_task(leaseToken=run["leaseToken"], outcome="Built.", nextStep="Publish.")
    assert agent.refused.approve_step(id=task, runId=run["runId"])["code"] == "forbidden"
    assert owner.approve_step(id=task, runId=run["runId"]) == owner.approve_step(id=task, runId=run["runId"])
    assert finish(agent, task)["state"] == "done"
    assert owner.refused.approve_step(id=task, runId=run["runId"])["field"] == "runId"
