from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from app.digest.morning import queue_morning_digests
from tests.accounts.visiting import Visitor
from tests.http.pages.pages import opened
from tests.landing.test_line import Lander
from tests.steps import ask, at_once, finish, review, start
from tests.worker import deliver_all

BASE, HEAD = "a" * 40, "b" * 40
FILES = [{"path": "menu.txt", "added": 12, "removed": 3, "diff": "diff --git a/menu.txt b/menu.txt\n"}]


def with_code(team, agent, title, outcome):
    lease = start(agent, task := team.task(title))
    agent.complete_task(leaseToken=lease, outcome=outcome, usage={"costUsd": 1.25, "tokens": 40_000})
    agent.upload_diff(leaseToken=lease, files=FILES)
    agent.submit_patch(leaseToken=lease, branch="menu", base=BASE, head=HEAD, fileCount=1, added=12, removed=3)
    return task


@pytest.fixture
def night(team, owner, agent):
    """T-1 landed, T-2 is not merged, T-3 proposed a step, T-4 failed, T-5 was mended, T-6 asks and T-7 is in review."""
    owner.mark_merged(id=with_code(team, agent, "Add invoices", "Invoices are made on the first of each month."))
    with_code(team, agent, "Rename the plans", "The plans are now Starter, Team and Scale.")
    finish(agent, team.task("Compare payment providers"), outcome="Two fit.", nextStep="Open a sandbox account.")
    agent.release_task(leaseToken=start(agent, team.task("Upgrade Postgres")), note="The command exited with code 1.")
    agent.release_task(leaseToken=start(agent, mended := team.task("Fix the flaky test")))
    finish(agent, mended, outcome="It waited on a sleep, and now waits on the signal.")
    ask(agent, lease := start(agent, team.task("Refunds")), "Should a refund go back to the card, or become credit?")
    agent.release_task(leaseToken=lease)
    review(team, agent, {"title": "Tax rates"}, outcome="Rates come from the customer's country.")
    team.person("Ada").add_comment(id="T-3", body="@Owner I would take the second.")


def ids(digest):
    return {name: [entry["id"] for entry in digest[name]] for name in digest.get("counts", {})}


def test_a_digest_sorts_what_happened_and_what_it_cost(team, night):
    digest = team.agent("Chat", "read").get_digest()
    assert ids(digest) == {
        "waiting": ["T-6", "T-7"],
        "forYou": ["T-3"],
        "failed": ["T-4"],
        "landed": ["T-1"],
        "done": ["T-5", "T-3"],
        "notMerged": ["T-2"],
        "stepsNotTaken": ["T-3"],
    }
    assert digest["headline"] == "1 landed, 2 done, 1 failed, 2 waiting for you, 1 not merged"
    assert (digest["runs"], digest["usage"]) == (8, {"tokens": 80_000, "costUsd": 2.5})
    other = team.person("Bob").get_digest()
    assert (other["waitingForOthers"], other["counts"].keys() & {"waiting", "forYou"}) == (2, set())


def test_only_what_still_waits_or_is_unmerged_outlasts_its_period(owner, night, clock):
    clock.advance(hours=3)
    assert ids(owner.get_digest(since="2h")) == {"waiting": ["T-6", "T-7"], "notMerged": ["T-2"]}
    owner.mark_merged(id="T-2")
    assert ids(owner.get_digest(since="2h"))["landed"] == ["T-2"]


def test_it_says_why_work_stopped(team, owner, agent):
    def why():
        return [stop["title"] for stop in owner.get_digest().get("stops", [])]

    assert why() == []
    task = team.task()
    assert why() == ["Tasks are ready, but no agent is working"]
    lease = start(agent, task)
    assert why() == []
    agent.complete_task(leaseToken=lease, outcome="Done.", usage={"costUsd": 3})
    team.task(notBefore="2090-01-01")
    assert owner.get_digest()["stops"] == [
        {"title": "The agents ran out of ready tasks", "text": "Left: 1 scheduled for later."}
    ]
    owner.update_workspace(capItems=1)
    review(team, agent)
    owner.pause(reason="Release day.")
    owner.set_budget(costUsd=2)
    assert why() == ["The Inbox is full", "Owner paused all work", "Today's budget for this workspace is spent"]


def test_what_is_left_counts_a_persons_work_but_no_repeating_template(team, owner, agent):
    finish(agent, team.task())
    owner.create_task(title="Update the dependencies", repeat="@daily")
    assert owner.get_digest()["stops"][0]["text"] == "Nothing is left to do."
    owner.move_task(id=team.task(), columnId="Doing")
    assert owner.get_digest()["stops"][0]["text"] == "Left: 1 assigned to someone."


def test_an_alert_that_still_waits_links_to_the_inbox(team, owner, agent):
    agent.complete_task(leaseToken=start(agent, team.task()), outcome="Done.", usage={"costUsd": 3})
    owner.set_budget(costUsd=2)
    assert """/inbox">Today&#39;s budget for this workspace is spent</a>""" in Visitor(owner).get("/digest").text


def test_a_visit_starts_where_the_last_ended_but_coming_straight_back_is_the_same_visit(team, owner, agent, clock):
    browser = Visitor(owner)
    finish(agent, team.task("First thing"))
    assert "First thing" in browser.get("/digest").text
    clock.advance(minutes=10)
    assert "First thing" in browser.get("/digest").text
    finish(agent, team.task("Second thing"))
    clock.advance(days=3)
    assert "First thing" in browser.get("/digest?period=week").text
    page = browser.get("/digest").text
    assert ("First thing" in page, "Second thing" in page) == (False, True)


def test_a_read_connection_sees_what_changed_and_what_waits_for_people(team, owner, agent, clock):
    old, _ = team.task("Old"), team.task("Untouched")
    clock.advance(days=2)
    finish(agent, old, outcome="Shipped.")
    question = ask(agent, start(agent, team.task("Refunds")), "Card or credit?")
    chat = team.agent("Chat", "read")
    tasks = chat.list_tasks(since="1d")["tasks"]
    assert [(task["id"], task.get("outcome")) for task in tasks] == [("T-3", None), ("T-1", "Shipped.")]
    assert chat.list_tasks(since=tasks[0]["updatedAt"], state="done")["tasks"] == []
    assert chat.refused.list_tasks(since="last night")["field"] == "since"
    (waiting,) = chat.get_board_state()["waitingForPeople"]
    assert waiting.items() >= {"id": question, "taskId": "T-3", "text": "Card or credit?", "mine": True}.items()


@pytest.fixture
def sent_at(team, owner, push_service, mailbox, clock):
    """The titles of the pushes and the mails that go out at that UTC time in March 2035."""
    clock.set(datetime(2035, 3, 23, 12, tzinfo=UTC))
    phone = push_service.browser().subscribe(owner)
    owner.set_notifications(morning="both", morningAt="07:30", timeZone="Europe/Berlin", question="off", review="off")

    def sent(day, hour, minute):
        clock.set(datetime(2035, 3, day, hour, minute, 1, tzinfo=UTC))
        at_once(lambda _: queue_morning_digests(), range(2))
        deliver_all(team)
        return [push["title"] for push in phone.drain()] + [mail["Subject"] for mail in mailbox.drain()]

    return sent


def test_it_is_sent_once_each_morning_by_the_persons_clock_and_only_with_news(team, agent, sent_at):
    finish(agent, team.task())
    assert not sent_at(23, 12, 5)
    assert not sent_at(24, 6, 29)
    assert sent_at(24, 6, 30) == ["Workshop: 1 done", "[Workshop] 1 done"]
    assert not sent_at(24, 6, 31)
    finish(agent, team.task())
    assert len(sent_at(25, 5, 30)) == 2  # The clocks have gone forward.
    assert not sent_at(26, 5, 30)


def test_the_morning_waits_for_quiet_hours_to_end(team, owner, agent, sent_at):
    owner.set_notifications(morning="push", quietFrom="22:00", quietUntil="09:00")
    finish(agent, team.task())
    assert not sent_at(24, 6, 30)
    assert sent_at(24, 8, 0) == ["Workshop: 1 done"]


def test_the_page_reads_on_a_phone(owner, night, server, new_page, accessible, shots):
    page = opened(new_page, server, owner, "/digest", phone=True)
    expect(page.locator("#digest-cost")).to_have_text("It cost $2.50 · 80,000 tokens.")
    accessible(page)
    shots(page, "digest")
    page.locator("#digest-waiting li").first.tap()
    expect(page.locator("#inbox > .item:visible")).to_contain_text("Should a refund go back")


def test_it_tells_what_landed_what_could_not_and_what_still_waits(team, owner, agent):
    lander = Lander(agent)
    lander.finish(landed := team.task())
    lander.report_landed()
    lander.finish(conflicted := team.task())
    lander.say(conflicts=["menu"])
    lander.finish(held_up := team.task())
    lander.say(waitsFor="Uncommitted work is in the way.")
    digest = owner.get_digest(since="1d")
    assert digest["headline"] == "1 landed, 1 waiting to land, 1 failed"
    for name, task in {"landed": landed, "failed": conflicted, "landing": held_up}.items():
        assert task in str(digest[name])
    assert "not_landed" in str(digest["failed"]) and "Uncommitted work" in str(digest["landing"])
