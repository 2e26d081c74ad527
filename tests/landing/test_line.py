"""The server's side of landing, by its calls alone."""

import pytest

from app.change import change, reading
from app.http.pages.tasks.status import statuses
from app.inbox.approvals import after_restore
from app.tasks.rules.loading import load_task
from tests.patches.test_patches import BASE, FAILED, HEAD, Runner, get
from tests.steps import finish, item_of
from tests.team import Team
from tests.transfer.moving import imported


class Lander(Runner):
    def __init__(self, agent, land="push"):
        self.agent = agent
        checkout = {"cloneId": agent.id, "repository": "https://example.com/us/menu", "trunk": "main", "land": land}
        self.key = agent.register_runner(machine="laptop", command="sh", **checkout)["runnerKey"]

    def take(self):
        started = self.agent.start_landing(runnerKey=self.key)
        self.held = {"runnerKey": self.key, "landingId": started.get("landingId")}
        return [patch["id"] for patch in started.get("patches", [])]

    def say(self, **result):
        self.take()
        (state,) = self.agent.finish_landing(results=[{"runId": self.run, **result}], **self.held)["states"].values()
        return state

    def report_landed(self, run=None):
        return self.agent.report_merged(runnerKey=self.key, patches=[{"runId": run or self.run, "commit": BASE}])

    def refusal(self):
        return self.agent.refused.confirm_landing(commit=BASE, heads=[HEAD], **self.held)["reason"]


@pytest.fixture
def lander(agent):
    return Lander(agent)


def settle(team, task, verdict="accept", **more):
    return team.owner.resolve_item(itemId=item_of(team, task)["id"], verdict=verdict, **more)["state"]


def test_dependents_and_an_approved_step_wait_for_the_trunk(team, agent, lander):
    task = team.task(needsReview=True)
    dependent = team.task(dependsOn=[task])
    lander.complete(task, nextStep="Deploy.")
    assert (lander.submit(), settle(team, task, note="After six.")) == ("review", "landing")
    refused = [agent.refused.start_task(id=each)["code"] for each in (task, dependent)]
    assert refused == ["not_startable", "dependencies_unmet"]
    assert agent.refused.move_task(id=task, columnId="Done")["code"] == "forbidden"
    assert agent.fetch(id=task)["patch"]["landing"]["place"] == 1
    lander.report_landed()
    briefing = agent.start_task(id=task)["briefing"]
    assert (briefing["approvedStep"], briefing["reworkNote"]) == ("Deploy.", "After six.")


def test_one_landing_holds_a_trunk_and_a_lost_lease_moves_nothing(team, rival, lander, clock):
    lander.finish(task := team.task())
    other, elsewhere = Lander(rival), Lander(rival, "local")
    assert (lander.take(), other.take(), elsewhere.take()) == ([task], [], [])
    clock.advance(seconds=31)
    assert (other.take(), lander.refusal()) == ([task], "lock_expired")
    assert elsewhere.report_landed(lander.run)["merged"] == []
    assert (lander.report_landed()["merged"], team.state(task)) == ([task], "done")


@pytest.mark.parametrize("way", ["move", "trash", "send back", "force Done", "pause"])
def test_a_person_can_stop_a_landing_until_it_is_confirmed(team, owner, agent, lander, way):
    lander.finish(task := team.task())
    lander.take()
    {
        "move": lambda: owner.move_task(id=task, columnId="Todo"),
        "trash": lambda: owner.trash_task(id=task),
        "send back": lambda: owner.send_back(id=task, note="No."),
        "force Done": lambda: owner.move_task(id=task, columnId="Done"),
        "pause": lambda: owner.pause(),
    }[way]()
    assert (agent.renew_landing(**lander.held)["withdrawn"], lander.refusal()) == ([lander.run], "withdrawn")
    assert not owner.fetch(id=task)["patch"]["merged"]
    if way in ("move", "send back"):
        assert lander.finish(task) == "review"


def test_conflicts_and_failed_checks_count_together(team, agent, lander):
    lander.finish(task := team.task())
    assert lander.say(conflicts=["menu"]) == "todo"
    assert agent.refused.move_task(id=task, columnId="Done")["code"] == "forbidden"
    assert (lander.finish(task, checks=FAILED), lander.started["briefing"]["conflicts"]) == ("todo", ["menu"])
    assert (lander.finish(task), lander.say(conflicts=["menu"])) == ("landing", "waiting")
    assert item_of(team, task)["conflicts"] == ["menu"]
    lander.report_landed()
    assert (team.state(task), team.inbox()) == ("done", [])


def test_a_step_that_waited_for_a_conflicting_head_is_put_to_the_person_again(team, lander):
    lander.complete(task := team.task(), nextStep="Deploy.", needsReview=True)
    lander.submit(), settle(team, task), lander.say(conflicts=["menu"])
    assert lander.finish(task) == "review"
    item = item_of(team, task)
    assert (item["reasons"], item["receipt"]["nextStep"]) == (["new_head"], "Deploy.")
    assert item["conflictedIn"] == ["menu"]


def test_a_run_with_no_runner_cannot_finish_code_that_was_to_land(team, rival, lander):
    lander.finish(task := team.task())
    lander.say(conflicts=["menu"])
    finish(rival, task)
    assert (item_of(team, task)["reasons"], settle(team, task)) == (["not_landed"], "done")


def test_accepting_the_work_of_a_lost_runner_asks_for_its_patch(team, lander, clock):
    lander.complete(task := team.task())
    clock.advance(minutes=3)
    assert (settle(team, task), lander.finish(task)) == ("todo", "landing")
    lander.complete(task := team.task(), needsReview=True, nextStep="Deploy.")
    clock.advance(minutes=3)
    assert (settle(team, task), lander.finish(task)) == ("todo", "review")
    assert team.owner.resolve_item(itemId=item_of(team, task)["id"], verdict="accept")["approvedStep"] == "Deploy."


def test_thirty_minutes_without_progress_go_to_the_inbox_unless_paused(team, owner, lander, clock):
    lander.finish(task := team.task())
    owner.pause()
    clock.advance(minutes=59)
    assert owner.fetch(id=task)["patch"]["landing"]["waitsFor"] == "Landing is paused."
    owner.resume()
    for _ in range(2):
        assert lander.say(waitsFor="Origin refused the push.") == "landing"
        clock.advance(minutes=16)
    assert item_of(team, task)["message"].endswith("Origin refused the push.")
    assert (settle(team, task, "retry"), lander.take()) == ("landing", [task])
    clock.advance(minutes=31)
    assert "No dibs run or dibs land" in item_of(team, task)["message"]
    assert settle(team, task, "retry", note="Use less of it.") == "todo"


def test_a_failing_trunk_stays_one_item_and_is_checked_again_once_dismissed(team, owner, agent, lander, clock):
    assert lander.finish(task := team.task(), checks=FAILED, trunkFails=True) == "landing"
    for commit in (BASE, HEAD):
        agent.report_trunk(runnerKey=lander.key, commit=commit, failedCheck=FAILED[0])
    lander.say(trunkFails=True)
    clock.advance(minutes=45)
    (item,) = team.inbox()
    owner.resolve_item(itemId=item["id"], verdict="done")
    assert ["checkAgain" in agent.start_landing(runnerKey=lander.key) for _ in range(2)] == [True, False]
    assert team.state(task) == "landing"


def test_the_one_item_names_the_tasks_that_have_waited_thirty_minutes_for_the_trunk(team, owner, agent, lander, clock):
    agent.report_trunk(runnerKey=lander.key, commit=BASE, failedCheck=FAILED[0])
    tasks = [team.task() for _ in range(2)]
    for task in tasks:
        lander.finish(task)
        lander.say(trunkFails=True)

    def item_after(minutes):
        clock.advance(minutes=minutes)
        (item,) = team.inbox()
        return item

    first, named = item_after(29), item_after(2)
    assert named["message"].startswith(first["message"]) and named["message"].endswith("waiting to land: T-1, T-2.")
    assert item_after(31)["id"] == named["id"] != first["id"]
    owner.resolve_item(itemId=named["id"], verdict="done")
    assert (item_after(31)["message"], lander.take()) == (named["message"], tasks)
    agent.report_trunk(runnerKey=lander.key, commit=HEAD)
    assert team.inbox() == []


def test_after_a_restore_no_lease_is_live_and_a_waiting_step_is_asked_about(team, lander):
    lander.complete(task := team.task(), nextStep="Deploy.", needsReview=True)
    lander.submit(), settle(team, task), lander.take()
    with change(team.dibs) as c:
        after_restore(c)
    assert lander.refusal() == "lock_expired"
    lander.report_landed()
    assert item_of(team, task)["step"] == "Deploy."


def test_a_landing_task_keeps_its_place_through_an_export_unless_an_agent_imports_it(team, owner, lander):
    lander.finish(task := team.task())
    export, other, third = get(owner, "/export").data, Team(), Team()
    imported(other.owner, export)
    imported(third.agent(), export)
    assert (Lander(other.agent()).take(), Lander(third.agent("Lander")).take()) == ([task], [])


def test_cards_show_the_place_in_line_and_what_each_waits_for(team, owner, lander):
    tasks = [team.task() for _ in range(4)]
    for task, result in zip(tasks, [{"conflicts": ["menu"]}, None, {"waitsFor": "Origin refused."}, None], strict=True):
        lander.finish(task)
        if result:
            lander.say(**result)
    owner.move_task(id=tasks[1], columnId="Done")
    lander.take()
    with reading(team.dibs) as r:
        shown = statuses(r, [load_task(r, number) for number in range(1, 5)])
    assert [each.word for each in shown.values()] == ["Conflict", "Not merged", "Landing", "Landing"]
    assert shown[3].why == "1 of 2 in line for main. Origin refused."
    assert shown[4].why == "2 of 2 in line for main. Claude Code on laptop is merging and checking it."
