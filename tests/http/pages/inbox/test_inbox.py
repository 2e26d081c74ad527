"""The Inbox page, in Chromium."""

import re

import pytest
import requests
from playwright.sync_api import expect

from tests.accounts.visiting import Visitor
from tests.http.pages.inbox_items import QUESTION, STEP, ask, check, get_stuck, hand_in
from tests.http.pages.pages import agree, pause_clock, wait_with_clock
from tests.team import Team


@pytest.fixture
def visit(new_page, owner, server):
    def open_inbox(path="/inbox", who=owner, **options):
        page = who.sign_in(new_page(**options), server)
        page.goto(server.url + path)
        return page

    return open_inbox


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def item(page):
    return page.locator(".item:visible")


def look(page):
    expect(page.locator("body.arriving")).to_have_count(0)


def answer_to(agent, lease):
    return agent.report_progress(leaseToken=lease)["answers"][0]["answer"]


def test_a_question_is_answered_with_one_tap_in_thumb_reach(team, agent, visit, accessible, shots):
    lease, _ = ask(team, agent, priority="urgent")
    team.task("Refund from the order page", dependsOn=["T-1"])
    page = visit(phone=True)
    expect(item(page)).to_contain_text("Blocks 1 task")
    expect(page.locator("#inbox-meter")).to_contain_text("1 agent held up")
    accessible(page)
    shots(page, "inbox-question")
    box = button(page, "Yes, always").bounding_box()
    assert box["height"] >= 48
    assert box["y"] > page.viewport_size["height"] / 2

    button(page, "Yes, always").tap()
    expect(page.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    assert answer_to(agent, lease) == "Yes, always"
    expect(page.locator("#working-1")).to_contain_text("Claude Code")
    accessible(page)
    shots(page, "inbox-empty")


def test_a_stray_tap_sends_nothing_and_typed_text_goes_with_a_tapped_option(team, agent, visit):
    lease, _ = ask(team, agent)
    page = visit(phone=True)
    page.locator("summary", has_text="Later").tap()
    option = button(page, "Yes, always").bounding_box()
    page.touchscreen.tap(option["x"] + option["width"] - 20, option["y"] + 20)
    expect(button(page, "For 1 hour")).to_be_hidden()

    page.get_by_label("Your answer").fill("But log them.")
    button(page, "No").tap()
    expect(item(page)).to_have_count(0)
    assert answer_to(agent, lease) == "No\n\nBut log them."


def test_a_double_tap_settles_only_the_item_that_was_seen(team, agent, visit):
    ask(team, agent)
    ask(team, agent, "Which currency?")
    page = visit(phone=True)
    pause_clock(page)
    option = button(page, "No").bounding_box()
    for _ in range(2):
        page.touchscreen.tap(option["x"] + 20, option["y"] + 20)
        wait_with_clock(page, item(page).filter(has_text="Which currency?"))
    page.clock.resume()
    button(page, "Yes, always").tap()
    expect(item(page)).to_have_count(0)
    assert [row.answer for row in team.rows("SELECT answer FROM items WHERE workspace_id = %(ws)s ORDER BY seq")] == [
        "No",
        "Yes, always",
    ]


def test_a_review_reads_from_outcome_to_step_to_accept(team, agent, visit, accessible, shots):
    verification = [
        {"type": "http", "url": "https://example.com/health"},
        {"type": "citation", "url": "https://example.com/docs", "quote": "five times"},
        {"type": "human_checklist", "items": ["The e-mail reads well", "No secret is logged"]},
    ]
    task = hand_in(team, agent, verification=verification, nextStep=STEP)
    check(team, task, {"passed": True, "detail": "HTTP 200."}, {"passed": False, "detail": "The quote is not there."})
    page = visit(phone=True)
    order = [
        "five times",
        "Verified by the server",
        "Evidence",
        "Not done",
        "Unknowns",
        "No secret",
        STEP,
        "Accept and",
    ]
    expect(item(page)).to_have_text(re.compile(".*".join(order), re.DOTALL))
    accessible(page)
    shots(page, "inbox-review")

    button(page, "Accept and approve this step").tap()
    expect(item(page)).to_have_count(0)
    assert agent.start_task(id=task)["briefing"]["approvedStep"] == STEP


def test_a_checklists_ticks_survive_a_reload(team, agent, visit):
    hand_in(team, agent, verification=[{"type": "human_checklist", "items": ["It reads well", "No secret is logged"]}])
    page = visit()
    page.get_by_label("It reads well").check()
    page.get_by_label("No secret is logged").check()
    page.get_by_label("It reads well").uncheck()
    page.reload()
    expect(page.get_by_label("No secret is logged")).to_be_checked()
    expect(page.get_by_label("It reads well")).not_to_be_checked()


@pytest.mark.parametrize(("shelf", "verdict"), [("later", "later"), ("settled", "accept")])
def test_every_item_on_a_shelf_can_be_paged_to(team, owner, agent, monkeypatch, shelf, verdict):
    monkeypatch.setattr("app.inbox.overview.SHOWN", 2)
    for _ in range(3):
        hand_in(team, agent)
        owner.resolve_item(itemId=team.inbox()[0]["id"], verdict=verdict)
    visitor = Visitor(owner)
    first, second = (visitor.get(f"/inbox?show={shelf}&page={number}").text for number in (1, 2))
    rows = re.findall(r'id="row-(\w+)"', first + second)
    assert (len(rows), len(set(rows)), "page=2" in first, "page=3" in second) == (3, 3, True, False)
    assert f"/inbox/{rows[-1]}?show={shelf}&amp;page=2" in second
    assert visitor.get(f"/inbox?show={shelf}&page={10**30}").location == f"/inbox?show={shelf}"


def test_the_work_can_be_accepted_without_its_step(team, agent, visit):
    task = hand_in(team, agent, nextStep=STEP)
    page = visit(javascript=False)
    button(page, "Accept the work only").click()
    expect(page.get_by_text(f"Accepted {task}.")).to_be_visible()
    assert team.state(task) == "done"


def test_a_stuck_task_says_what_happened_and_can_be_marked_done(team, agent, visit, accessible, shots):
    task = get_stuck(team, agent)
    page = visit(phone=True)
    expect(item(page)).to_contain_text("Three runs in a row")
    expect(item(page)).to_contain_text("refused with 401")
    accessible(page)
    shots(page, "inbox-stuck")
    button(page, "Mark done").tap()
    expect(item(page)).to_have_count(0)
    assert team.state(task) == "done"


def test_a_full_inbox_is_emptied_from_the_keyboard(team, agent, rival, visit, accessible, shots):
    lease, _ = ask(team, agent)
    accepted = hand_in(team, rival, "Cache the price list")
    reworked = hand_in(team, agent)
    retried = get_stuck(team, rival)
    ask(team, rival, "Which time zone do invoices use?", ["The customer's", "UTC"], "Date the invoices")
    page = visit()
    expect(page.locator("#inbox-meter")).to_contain_text("Full: no new work starts")
    accessible(page)
    shots(page, "inbox-full")

    def press(key, then):
        look(page)
        page.keyboard.press(key)
        expect(item(page)).to_contain_text(then)
        look(page)

    press("j", "Cache the price list")
    press("a", "Retry failed webhooks")
    page.keyboard.press("r")
    expect(page.get_by_label("What should change?")).to_be_focused()
    page.keyboard.type("Add a test.")
    shots(page, "inbox-rework")
    press("Control+Enter", "Upgrade the payment SDK")
    press("a", "Which time zone")
    press("l", QUESTION)
    page.keyboard.press("2")
    expect(item(page)).to_have_count(0)

    assert answer_to(agent, lease) == "No"
    assert [team.state(task) for task in (accepted, reworked, retried)] == ["done", "todo", "todo"]
    assert agent.start_task(id=reworked)["briefing"]["reworkNote"] == "Add a test."
    page.get_by_role("link", name="Settled").click()
    expect(page.locator(".queue-row")).to_have_count(4)
    accessible(page)
    shots(page, "inbox-settled-list")
    page.get_by_role("link", name="Later 1").click()
    page.get_by_role("link", name="Which time zone").click()
    expect(item(page)).to_contain_text("It comes back in 3 h")
    shots(page, "inbox-later")
    button(page, "Drop").click()
    agree(page)
    expect(item(page)).to_have_count(0)
    assert team.state("T-5") == "dropped"


def test_an_item_settled_elsewhere_says_by_whom_and_keeps_what_was_typed(team, agent, visit, accessible, shots):
    _, question = ask(team, agent)
    hand_in(team, agent)
    page = visit(phone=True)
    page.get_by_label("Your answer").fill("Only for new customers.")
    team.agent("Chat", of=team.person("Reviewer"), may_relay=True).submit_answer(questionId=question, answer="Yes")

    expect(item(page)).to_contain_text("Answered by Reviewer, relayed by Chat")
    expect(button(page, "Accept")).to_have_count(0)
    expect(page.get_by_label("It was not sent")).to_have_value("Only for new customers.")
    accessible(page)
    shots(page, "inbox-settled-elsewhere")
    button(page, "Add as a comment").tap()
    expect(button(page, "Accept")).to_be_visible()
    assert [row.body for row in team.rows("SELECT body FROM comments WHERE workspace_id = %(ws)s")] == [
        "Only for new customers."
    ]


def test_a_stale_page_cannot_accept_a_newer_receipt(team, owner, agent, new_page, server):
    task = hand_in(team, agent)
    page = owner.sign_in(new_page(), server)
    page.route(re.compile(r"/live(/poll|\?)"), lambda route: None)
    page.goto(f"{server.url}/inbox")
    team.person("Reviewer").resolve_item(itemId=team.inbox()[0]["id"], verdict="rework", note="Again.")
    agent.complete_task(leaseToken=agent.start_task(id=task)["leaseToken"], outcome="A second try.")

    button(page, "Accept").click()
    expect(page.get_by_text("Reviewer settled this first")).to_be_visible()
    expect(item(page)).to_contain_text("Sent back by Reviewer")
    assert team.state(task) == "review"


def test_a_new_item_arrives_without_disturbing_an_answer_being_typed(team, agent, rival, visit):
    page = visit(phone=True)
    ask(team, agent)
    _, second = ask(team, rival, "Which currency?")
    page.get_by_label("Next item").filter(visible=True).tap()
    expect(page).to_have_url(re.compile(second))
    field = item(page).get_by_label("Your answer")
    field.fill("Euros")
    hand_in(team, agent)
    expect(item(page)).to_contain_text("2/3")
    expect(field).to_have_value("Euros")
    expect(field).to_be_focused()


def test_a_key_scrolls_to_an_unseen_step_before_it_approves_it(team, agent, visit):
    task = hand_in(team, agent, outcome="A line.\n\n" * 80, nextStep=STEP)
    page = visit()
    look(page)
    page.keyboard.press("a")
    expect(page.get_by_text(STEP)).to_be_in_viewport()
    assert team.state(task) == "review"
    page.keyboard.press("a")
    expect(item(page)).to_have_count(0)


def test_long_and_hostile_text_stays_text(team, visit, accessible, shots):
    hostile = '<img src=x onerror="alert(1)">' + "W" * 60
    agent = team.agent(hostile)
    options = [hostile, "نعم، دائمًا", *(f"Option {n}, which goes on for a while and so wraps" for n in range(8))]
    lease, _ = ask(team, agent, (hostile + " {{ 7*7 }}\n") * 4, options, hostile * 2)
    artifacts = [
        {"kind": "url", "uri": "javascript:alert(1)"},
        {"kind": "url", "uri": "https://example.com/" + "a" * 300},
    ]
    hand_in(team, agent, hostile, outcome=f"{hostile}\n\n![x](https://example.com/x.png)", artifacts=artifacts)
    page = visit(phone=True)
    expect(page.locator("main img, main a[href^=javascript]")).to_have_count(0)
    accessible(page)
    shots(page, "inbox-hostile")
    button(page, hostile).tap()
    expect(button(page, "Accept")).to_be_visible()
    accessible(page)
    assert answer_to(agent, lease) == hostile


def test_a_viewer_reads_but_cannot_settle(team, agent, server):
    _, question = ask(team, agent)
    browser = requests.Session()
    browser.cookies.update(team.person("Viewer", "viewer").cookies(server.url))
    html = browser.get(f"{server.url}/inbox").text
    assert QUESTION in html
    assert 'name="option"' not in html
    token = re.search(r'name="csrf_token" value="(.+?)"', html)[1]
    assert browser.post(f"{server.url}/inbox/{question}", {"csrf_token": token, "option": "No"}).status_code == 403
    assert len(team.inbox()) == 1


@pytest.mark.parametrize("item_id", [None, "i_missing"])
def test_another_workspaces_item_is_not_found(team, agent, server, item_id):
    _, question = ask(team, agent)
    reply = requests.get(f"{server.url}/inbox/{item_id or question}", cookies=Team().owner.cookies(server.url))
    assert reply.status_code == 404
    assert "This item is not here" in reply.text


def test_a_nul_in_an_items_address_is_not_found(owner, server):
    assert requests.get(f"{server.url}/inbox/%00", cookies=owner.cookies(server.url)).status_code == 404
