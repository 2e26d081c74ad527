import pytest

from app.inbox.rules import cap
from tests.landing.test_line import Lander
from tests.steps import ask, finish, review, start


def test_a_full_inbox_refuses_new_work_but_takes_what_is_under_way(team, agent, owner):
    working = start(agent, team.task())
    items = [review(team, agent)[1] for _ in range(5)]
    waiting = team.task()
    for arguments in ({}, {"id": waiting}):
        refusal = agent.refused.start_task(**arguments)
        assert refusal["code"] == "attention_queue_full"
        assert [refusal[name] for name in ("queueSize", "reserved", "limit", "reviewMinutes")] == [5, 0, 5, 20]
        assert refusal["oldestAgeSeconds"] >= 0
        assert "complete_task" in refusal["allowedCalls"]
    work = agent.get_my_work()
    assert work["canStart"] is False and "Inbox is full" in work["hint"]
    ask(agent, working)
    agent.complete_task(leaseToken=working, outcome="Done.")
    assert len(team.inbox()) == 6
    owner.resolve_item(itemId=items[0], verdict="accept")
    owner.resolve_item(itemId=items[1], verdict="later")
    assert agent.start_task()["task"]["id"] == waiting


def test_the_limit_follows_the_people_but_not_the_viewers(team, owner):
    team.person(role="viewer")
    assert owner.list_inbox()["limit"] == 5
    team.person()
    assert owner.list_inbox()["limit"] == 10


def test_minutes_of_review_fill_it_too(team, agent):
    review(team, agent, {"reviewMinutes": 45})
    assert agent.refused.start_task(id=team.task())["reviewMinutes"] == 45


def test_foreseen_reviews_reserve_their_places(team, agent):
    tokens = [start(agent, team.task(needsReview=True)) for _ in range(5)]
    sixth, plain = team.task(needsReview=True, priority="urgent"), team.task()
    refusal = agent.refused.start_task(id=sixth)
    assert (refusal["code"], refusal["queueSize"], refusal["reserved"]) == ("attention_queue_full", 0, 5)
    assert agent.start_task()["task"]["id"] == plain
    assert agent.refused.start_task()["code"] == "attention_queue_full"
    agent.release_task(leaseToken=tokens[0])
    assert agent.start_task()["task"]["id"] == sixth


def test_a_reservation_lasts_through_verifying(team, agent):
    checked = team.task(needsReview=True, reviewMinutes=45, verification=[{"type": "string_check", "contains": "x"}])
    assert finish(agent, checked)["state"] in ("verifying", "review")
    assert agent.refused.start_task(id=team.task(needsReview=True))["code"] == "attention_queue_full"


def test_an_approved_step_and_a_resumed_run_pass_a_full_inbox(team, agent, owner):
    task, item = review(team, agent, nextStep="Deploy.")
    resumed = start(agent, team.task(), executionId="job")
    owner.resolve_item(itemId=item, verdict="accept")
    for _ in range(5):
        review(team, agent)
    team.task(priority="urgent")
    assert agent.start_task(executionId="job")["leaseToken"] == resumed
    assert agent.start_task()["task"]["id"] == task


@pytest.mark.parametrize(
    ("minutes", "lowering"),
    [(30, {"reviewMinutes": 29}), (30, {"clear": ["reviewMinutes"]}), (None, {"reviewMinutes": 1})],
)
def test_an_agent_cannot_make_room_by_lowering_a_reviews_minutes(team, owner, agent, minutes, lowering):
    owner.create_project(name="Reviewed", needsReview=True)
    for rule in (
        {"needsReview": True},
        {"projectId": "Reviewed"},
        {"verification": [{"type": "human_checklist", "items": ["Look"]}]},
    ):
        task = team.task(reviewMinutes=minutes, **rule)
        assert agent.refused.update_task(id=task, **lowering)["code"] == "forbidden"
        agent.update_task(id=task, reviewMinutes=40)
        owner.update_task(id=task, **lowering)
    agent.update_task(id=team.task(reviewMinutes=minutes), **lowering)


def test_a_reviewed_project_with_no_room_hands_out_only_its_approved_step(team, agent, owner):
    owner.create_project(name="Reviewed", needsReview=True)
    task = team.task(projectId="Reviewed")
    agent.complete_task(leaseToken=start(agent, task), outcome="Built.", nextStep="Deploy.")
    owner.resolve_item(itemId=team.inbox()[0]["id"], verdict="accept")
    for _ in range(5):
        start(agent, team.task(projectId="Reviewed"))
    team.task(projectId="Reviewed", priority="urgent")
    unreviewed = team.task()
    assert agent.start_task(projectId="Reviewed")["task"]["id"] == task
    assert agent.attempt("start_task", projectId="Reviewed")["code"] == "attention_queue_full"
    assert agent.start_task()["task"]["id"] == unreviewed


def test_patches_that_wait_to_land_bring_their_own_places_up_to_a_limit(team, agent):
    lander = Lander(agent)
    for _ in range(cap.PATCHES_BESIDES + cap.ITEMS_ALONE):
        assert lander.finish(team.task(needsReview=True)) == "review"
    refusal = agent.refused.start_task(id=team.task())
    assert [refusal[name] for name in ("code", "queueSize", "limit")] == ["attention_queue_full", 55, 55]


@pytest.mark.parametrize(
    ("land", "limits", "failed"),
    [("off", {}, False), ("push", {}, True), ("push", {"capItems": 5}, False), ("push", {"capMinutes": 20}, False)],
)
def test_other_patches_and_an_owners_limits_get_no_extra_places(team, agent, owner, land, limits, failed):
    lander = Lander(agent, land)
    if limits:
        owner.update_workspace(**limits)
    for _ in range(5):
        lander.complete(team.task(needsReview=True), failed=failed)
        lander.submit()
    assert agent.refused.start_task(id=team.task())["code"] == "attention_queue_full"
