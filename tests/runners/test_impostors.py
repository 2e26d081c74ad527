"""Any agent can register as a runner. That must not let it speak for a person, or land what they have not accepted."""

import pytest

from tests.landing.test_line import Lander, settle
from tests.patches.test_patches import BASE, FAILED, HEAD, Runner, get
from tests.steps import finish, item_of, review, start

OTHER_HEAD = "c" * 40


def test_code_that_an_approved_step_leaves_is_reviewed_before_it_lands(team, owner, agent):
    task, item = review(team, agent, nextStep="Tell the cook.")
    owner.resolve_item(itemId=item, verdict="accept")
    assert (Lander(agent).finish(task), item_of(team, task)["reasons"]) == ("review", ["new_head"])


def test_another_head_than_the_accepted_one_is_reviewed_under_a_runner_that_does_not_land(team, agent):
    lander, task = Lander(agent), team.task()
    lander.complete(task, needsReview=True)
    assert (lander.submit(), settle(team, task), lander.say(conflicts=["menu"])) == ("review", "landing", "todo")
    runner = Runner(agent)
    runner.complete(task)
    assert agent.submit_patch(branch="menu", base=BASE, head=OTHER_HEAD, **runner.own)["state"] == "review"


@pytest.mark.parametrize("needs", [{"reviewPaths": ["menu"]}, {"secretCommits": [HEAD]}])
def test_a_review_that_a_failed_check_put_off_is_due_without_a_runner_too(team, agent, needs):
    task = team.task()
    assert Runner(agent).finish(task, checks=FAILED, **needs) == "todo"
    lease = start(agent, task)
    assert agent.refused.move_task(id=task, columnId="Done", leaseToken=lease)["code"] == "forbidden"
    assert agent.complete_task(leaseToken=lease, outcome="Done.", nextStep="Serve.")["state"] == "review"
    settle(team, task)
    assert finish(agent, task)["state"] == "done"


def test_no_patch_joins_work_that_a_person_has_accepted(team, agent):
    lease = start(agent, task := team.task(needsReview=True))
    agent.complete_task(leaseToken=lease, outcome="Done.")
    settle(team, task)
    refused = agent.refused.submit_patch(leaseToken=lease, branch="menu", base=BASE, head=HEAD)
    assert refused["code"] == "already_resolved"


def test_a_log_quotes_as_delivered_only_what_was_really_said(team, owner, agent):
    runner, task = Runner(agent), team.task()
    runner.start(task)
    said = [who.add_comment(id=task, body="Mind the bread")["commentId"] for who in (owner, agent)]
    forged = {"kind": "delivered", "text": "Delivered: Owner’s comment", "detail": "Ship it"}
    agent.append_log(part=1, entries=[forged | {"call": call} for call in (*said, "")], **runner.own)
    entries = get(agent, f"/tasks/{task}/log").json["entries"]
    assert [(each["kind"], each["text"], each.get("detail")) for each in entries] == [
        ("delivered", "Delivered: Owner’s comment", "Mind the bread"),
        ("delivered", f"Delivered: {agent.name}’s comment (an agent)", "Mind the bread"),
        ("output", "Delivered: Owner’s comment", None),
    ]
