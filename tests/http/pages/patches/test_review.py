"""Reviewing a patch in the Inbox, on a phone."""

import pytest
from playwright.sync_api import expect

from tests.http.pages.inbox_items import ask
from tests.http.pages.pages import button, opened, question
from tests.http.pages.patches.samples import ORDINARY, UNUSUAL, file, hand_in, new_file
from tests.patches.test_patches import Runner
from tests.steps import item_of

LONG = "Round half to even. " * 199 + "The end."


@pytest.fixture
def runner(agent):
    return Runner(agent)


def comment(page, line, text):
    page.locator(".diff-file[open] .line").filter(has_text=line).tap()
    page.locator(".line-comment textarea:focus").fill(text)
    button(page, "Done").tap()


def test_comments_on_lines_outlast_a_reload_and_reach_the_agent_whole(
    team, owner, runner, server, new_page, accessible, shots
):
    task = hand_in(runner, team.task("Round VAT once", needsReview=True, outcome="Totals match the invoice."), ORDINARY)
    page = opened(new_page, server, owner, "/inbox", phone=True)
    expect(page.locator(".diff-file[open]")).to_have_attribute("data-path", "shop/checkout/basket.py")
    expect(page.locator(".patch-checks")).to_contain_text(f"Run by {runner.agent.name} on laptop")
    expect(page.locator("[data-diff-gaps]")).to_have_count(0)
    expect(page.get_by_text("None was handed in")).to_have_count(0)
    comment(page, "vat_rate(country)", "What if we do not ship there?")
    comment(page, 'vat_rate("GB")', "Keep this as the default.")
    accessible(page)
    shots(page, "review-diff")
    page.get_by_text("test_basket.py", exact=True).tap()
    expect(page.locator(".diff-file[open]")).to_have_count(1)
    comment(page, "assert basket", LONG)

    page.reload()
    expect(page.get_by_label("Comment on line 21", exact=True)).to_have_value("What if we do not ship there?")
    button(page, "Accept").tap()
    expect(question(page)).to_contain_text("Accept without sending your 3 comments?")
    button(question(page), "Cancel").tap()
    button(page, "Send back with 3 comments…").tap()
    shots(page, "review-send-back")
    button(page, "Send back").tap()
    expect(page.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    assert "lines-" not in page.evaluate("Object.keys(localStorage).join()")

    mended = [file("shop/rates.py", "@@ -4 +4 @@\n-    return RATES[country]\n+    return RATES.get(country, 20)\n")]
    hand_in(runner, task, ORDINARY + mended, since_review=mended, head="c" * 40)
    assert runner.started["briefing"]["reworkNote"].split("\n\n") == [
        "shop/checkout/basket.py:21\n> rate = vat_rate(country)\nWhat if we do not ship there?",
        'shop/checkout/basket.py:20 (a removed line)\n> rate = vat_rate("GB")\nKeep this as the default.',
        f"tests/test_basket.py:2\n> assert basket(3).total('GB') == 119\n{LONG}",
    ]
    expect(page.locator(".diff-file")).to_have_count(1)
    expect(page.locator(".diff-file[open] em")).to_have_text(["[country]", ".get(country, 20)"])
    shots(page, "review-again")
    page.get_by_role("link", name="Whole patch").tap()
    expect(page.locator(".diff-file")).to_have_count(4)


def test_what_is_not_shown_is_said_beside_accept_and_the_rest_loads_on_demand(
    team, owner, agent, runner, server, new_page
):
    ask(team, agent)
    long = new_file("a.txt", [f"line {number}" for number in range(4100)])
    hand_in(runner, team.task(needsReview=True), [long, *ORDINARY, *UNUSUAL])
    page = opened(new_page, server, owner, "/inbox", phone=True)
    expect(page.locator(".diff-file")).to_have_count(0)
    page.get_by_role("link", name="Next item").tap()
    gaps = page.locator(".item-verdicts [data-diff-gaps]")
    expect(gaps).to_contain_text("1 file is too long to show whole. 1 binary file is only named.")
    page.locator("a", has_text="Show more of this file").click()
    expect(page.locator(".diff-file[open] .line").last).to_have_text("line 4099")
    page.locator("summary", has_text="package-lock.json").click()
    expect(page.locator(".diff-file[open] .line")).to_have_text(['{"lockfileVersion": 3}'])


def test_comments_are_offered_to_the_task_if_someone_else_settles_it_first(team, owner, runner, server, new_page):
    task = hand_in(runner, team.task(needsReview=True), ORDINARY)
    page = opened(new_page, server, owner, "/inbox", phone=True)
    comment(page, "vat_rate(country)", "Too late?")
    owner.resolve_item(itemId=item_of(team, task)["id"], verdict="accept")
    button(page, "Add as a comment").tap()
    expect(page.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    (added,) = owner.fetch(id=task)["comments"]
    assert added["body"] == "shop/checkout/basket.py:21\n> rate = vat_rate(country)\nToo late?"


def test_accepting_a_diff_that_never_loaded_is_asked_first(team, owner, agent, runner, server, new_page):
    ask(team, agent)
    task = hand_in(runner, team.task(needsReview=True), ORDINARY)
    page = opened(new_page, server, owner, "/inbox")
    page.route("**/patches/**", lambda route: route.abort())
    page.locator(".queue-row", has_text=task).click()
    button(page, "Accept").click()
    expect(question(page)).to_contain_text("Accept without seeing the diff?")
    assert team.state(task) == "review"


def test_line_comments_on_a_review_that_someone_else_settles_are_pointed_out(team, owner, runner, server, new_page):
    task = hand_in(runner, team.task(needsReview=True), ORDINARY)
    page = opened(new_page, server, owner, "/inbox", phone=True)
    comment(page, "vat_rate(country)", "What if we do not ship there?")
    team.person().resolve_item(itemId=item_of(team, task)["id"], verdict="accept")
    page.goto(f"{server.url}/inbox")
    expect(page.locator("#left-drafts")).to_contain_text("What if we do not ship there?")
    page.get_by_role("link", name="Open the item").tap()
    expect(page.locator(".item-unsent")).to_contain_text("What if we do not ship there?")
    expect(button(page, "Add as a comment")).to_be_visible()
