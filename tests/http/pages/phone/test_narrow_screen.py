"""What a phone's narrow screen must still show."""

from playwright.sync_api import expect

from tests.http.pages.inbox_items import ask
from tests.http.pages.pages import button, opened, toast
from tests.steps import start

BROKEN_CELLS = """() => [...document.querySelectorAll("td.number")].filter((cell) => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    return range.getBoundingClientRect().height > 1.5 * parseFloat(getComputedStyle(cell).lineHeight);
}).map((cell) => cell.textContent)"""


def test_a_toast_leaves_the_tabs_free_and_figures_stay_on_one_line(new_page, server, team, owner, agent):
    ask(team, agent), ask(team, agent, options=("Later on",))
    agent.complete_task(leaseToken=start(agent, team.task()), outcome="Done", usage={"costUsd": 1234.56})
    page = opened(new_page, server, owner, "/inbox", phone=True)
    button(page, "Yes, always").tap()
    said = toast(page).bounding_box()
    tabs, bar = (page.locator(selector).first.bounding_box() for selector in (".tabs", ".tabbar"))
    assert tabs["y"] + tabs["height"] <= said["y"] <= bar["y"] - said["height"]

    button(page, "More").tap()
    for name in ("Since you looked", "Agents"):
        expect(page.get_by_role("link", name=name)).to_be_in_viewport()
    page.get_by_role("link", name="Insights").tap()
    expect(button(page, "More")).to_have_attribute("aria-current", "true")
    page.evaluate("document.querySelectorAll('main details').forEach((each) => (each.open = true))")
    expect(page.locator("td.number").first).to_be_visible()
    assert page.evaluate(BROKEN_CELLS) == []
