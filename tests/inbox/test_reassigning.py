from playwright.sync_api import expect

from tests.http.pages.pages import pause_clock
from tests.steps import finish, item_of, start


def test_rework_can_go_to_another_connection(team, owner, agent, rival):
    task = team.task(needsReview=True)
    finish(agent, task)
    rework = {"itemId": item_of(team, task)["id"], "verdict": "rework", "note": "Try a queue."}
    assert owner.refused.resolve_item(**rework, assignee="me")["field"] == "assignee"
    assert owner.resolve_item(**rework, assignee="Codex") == owner.resolve_item(**rework, assignee="Codex")
    assert agent.refused.start_task()["code"] == "nothing_ready" and "followUps" not in agent.get_my_work()
    assert "Try a queue." in str(rival.start_task()["briefing"])


def test_a_stuck_task_is_retried_with_another_connection(team, owner, agent, rival, server, new_page, shots):
    task = team.task()
    for _ in range(3):
        agent.release_task(leaseToken=start(agent, task))
    finish(agent, team.task(needsReview=True))
    page = new_page(phone=True)
    owner.sign_in(page, server)
    page.goto(f"{server.url}/inbox")
    pause_clock(page)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")  # Which delays verdicts again.
    expect(page.locator("body.arriving")).to_have_count(1)
    page.locator(".item:visible").get_by_text("Retry with…").click()
    shots(page, "retry-with")
    page.get_by_role("button", name="Codex").click()
    page.clock.resume()
    page.get_by_text("Rework").click()
    expect(page.get_by_text("Retry with…")).to_be_visible()
    shots(page, "retry-with-review")
    assert rival.start_task()["task"]["id"] == task
