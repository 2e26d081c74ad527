"""A patch's pull request, on the pages."""

from playwright.sync_api import expect

from tests.http.pages.pages import button, opened
from tests.http.pages.patches.samples import ORDINARY, hand_in
from tests.landing.test_line import Lander
from tests.patches.test_patches import BASE

URL = "https://example.com/us/menu/pull/7"
WAIT = "It waits for checks on GitHub: tests."


def test_the_card_the_task_and_the_review_link_to_it_and_say_what_it_waits_for(
    team, owner, agent, server, new_page, accessible, shots
):
    runner = Lander(agent, "pull-request")
    task = hand_in(runner, team.task("Round VAT once"), ORDINARY)
    own = {"runnerKey": runner.key, "runId": runner.run}
    agent.report_pull_request(published={"number": 7, "url": URL}, **own)
    agent.report_pull_request(waitsFor=WAIT, **own)
    page = opened(new_page, server, owner, "/inbox")
    for path, part in [("/board", ".card"), (f"/tasks/{task}", "#status"), ("/inbox", ".patch")]:
        page.goto(server.url + path)
        expect(page.locator(part).get_by_role("link", name="Pull request #7")).to_have_attribute("href", URL)
        expect(page.locator(part)).to_contain_text(WAIT)
        accessible(page)
        shots(page, f"pull-request-{path.split('/')[1]}")
    button(page, "Accept").click()
    expect(page.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    agent.report_pull_request(merged={"commit": BASE, "head": "c" * 40}, **own)
    page.goto(f"{server.url}/tasks/{task}")
    expect(page.locator(".patch")).to_contain_text("merged at cccccccc, which is not the code shown here")
