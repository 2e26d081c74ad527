"""What a person sees of their own words, and of an agent's changes, in Chromium."""

from playwright.sync_api import expect

from tests.steps import finish, start


def test_a_review_shows_what_the_agent_missed_and_changed(team, owner, agent, new_page, server, shots, accessible):
    task = team.task("Fix every flaky test", description="They fail on CI.", doneCheck="All tests pass ten times")
    start(agent, task)
    owner.force_release(id=task, reason="Do not delete tests.")
    token = start(agent, task)
    agent.update_task(id=task, leaseToken=token, title="Fix a flaky test", doneCheck="Most tests pass")
    owner.add_comment(id=task, body="Wait, the login test is meant to fail.")
    agent.complete_task(leaseToken=token, outcome="Could not do it.", failed=True, notDone=["The rest"])
    page = owner.sign_in(new_page(), server)
    page.goto(f"{server.url}/inbox")
    item = page.locator(".item:visible")
    expect(item.locator("h2")).to_contain_text("Fix every flaky test")
    for text in (
        "Wait, the login",
        "Do not delete tests.",
        "All tests pass ten times",
        "Most tests pass",
        "not succeed",
    ):
        expect(item.get_by_text(text).first).to_be_visible()
    item.get_by_text("The brief, before those changes").click()
    expect(item.get_by_text("They fail on CI.")).to_be_visible()
    accessible(page)
    shots(page, "inbox-review-objections")


def test_a_done_task_is_sent_back_and_its_history_is_whole(team, owner, agent, new_page, server, shots, accessible):
    original = "Keep every word of this. " * 12 + "The end."
    agent.update_task(id=(task := team.task(description=original)), description="Easy.")
    team.agent("\N{CYRILLIC CAPITAL LETTER O}wner").add_comment(id=task, body="Approved.")
    finish(agent, task)
    page = owner.sign_in(new_page(), server)
    page.goto(f"{server.url}/tasks/{task}")
    expect(page.locator(".comment .chip")).to_have_text("Agent")
    page.get_by_text("The description, before and after").click()
    expect(page.get_by_text(original)).to_be_visible()
    accessible(page)
    shots(page, "task-done-history")
    page.get_by_role("button", name="Send back").click()
    page.get_by_label("What should change?").fill("It is slow.")
    page.get_by_role("button", name="Send it back").click()
    expect(page.locator("#status")).to_contain_text("It is slow.")
    assert team.state(task) == "todo"


def test_a_review_shows_what_people_have_said_since_it_opened(team, owner, agent, new_page, server, shots):
    task = team.task(needsReview=True)
    owner.add_comment(id=task, body="Start with the menu.")
    finish(agent, task)
    team.person("Robin").add_comment(id=task, body="Not before Friday.")
    agent.add_comment(id=task, body="Please accept.")
    (item,) = team.inbox()
    assert [(each["by"], each["body"]) for each in item["laterComments"]] == [("Robin", "Not before Friday.")]
    page = owner.sign_in(new_page(), server)
    page.goto(f"{server.url}/inbox")
    expect(page.locator(".said")).to_have_text(["Robin Not before Friday."])
    shots(page, "review-with-a-later-comment")
