"""Nothing is settled unseen, and nothing typed is forgotten."""

from playwright.sync_api import expect

from tests.http.pages.inbox_items import STEP, ask, hand_in
from tests.http.pages.pages import button, opened, pause_clock, toast, wait_with_clock


def test_an_item_that_has_just_appeared_takes_no_key_and_no_focus(new_page, server, team, owner, agent):
    page = opened(new_page, server, owner, "/inbox")
    page.get_by_role("link", name="Board", exact=True).focus()
    pause_clock(page)
    task = hand_in(team, agent, nextStep=STEP)
    wait_with_clock(page, page.get_by_text(STEP))
    expect(page.get_by_role("link", name="Board", exact=True)).to_be_focused()
    for key in "a later ask":
        page.keyboard.press(key)
        page.clock.run_for(300)
    expect(page.locator("form[aria-busy]")).to_have_count(0)
    assert team.state(task) == "review"


def test_a_draft_left_on_an_item_that_someone_settles_is_pointed_out(new_page, server, team, owner, agent, shots):
    _, first = ask(team, agent)
    hand_in(team, agent)
    page = opened(new_page, server, owner, "/inbox", phone=True)
    answer = page.get_by_label("Your answer")
    answer.press_sequentially("x")
    page.keyboard.insert_text("y" * 2000)
    expect(page.get_by_text("2,001 of 2,000 characters")).to_be_visible()
    answer.fill("Ask legal first")
    page.get_by_label("Next item").filter(visible=True).tap()
    team.person().resolve_item(itemId=first, answer="Yes")
    expect(page.locator("#left-drafts")).to_contain_text("Ask legal first")
    shots(page, "inbox-left-draft")
    page.get_by_role("link", name="Open the item").tap()
    expect(page.get_by_label("It was not sent")).to_have_value("Ask legal first")


def test_an_answer_that_was_saved_unheard_is_not_called_unsent(new_page, server, team, owner, agent):
    _, question = ask(team, agent)
    page = opened(new_page, server, owner, "/inbox")
    page.route(f"**/inbox/{question}", lambda route: (route.fetch(), route.fulfill(status=504)), times=3)
    page.get_by_label("Your answer").fill("Euros")
    button(page, "Send answer").click()
    expect(page.get_by_text("Answered by Owner")).to_be_visible()
    expect(page.get_by_text("It was not sent")).to_be_hidden()


def test_letters_typed_into_a_field_that_has_gone_are_no_shortcuts(new_page, server, team, owner):
    task = team.task()
    page = opened(new_page, server, owner, f"/tasks/{task}")
    page.get_by_label("Write a comment").fill("Half a ")
    team.person().trash_task(id=task)
    expect(button(page, "Restore")).to_be_visible()
    page.keyboard.type("cue")
    expect(toast(page)).to_contain_text("Press Esc")
    expect(page.locator("#new-task")).to_be_hidden()


def test_a_menu_opened_by_key_takes_focus_and_the_palette_offers_changes_last(new_page, server, team, owner):
    page = opened(new_page, server, owner, f"/tasks/{team.task()}")
    page.keyboard.press("m")
    page.keyboard.press("ArrowDown")
    expect(button(page, "Doing")).to_be_focused()
    page.keyboard.press("Escape")
    expect(button(page, "Doing")).to_be_hidden()
    page.keyboard.press("Control+k")
    page.keyboard.type("trash")
    expect(page.locator("#palette [aria-selected=true]")).to_have_text("Go to Trash")
