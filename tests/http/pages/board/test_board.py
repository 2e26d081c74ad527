"""The board, in Chromium."""

import re
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.http.pages.pages import agree, button, opened, order, question, saved, titles, toast


@pytest.fixture
def visit(new_page, server):
    return partial(opened, new_page, server)


def drag(page, card, target):
    """To just inside the top of `target`."""
    start, end = page.locator(f"#{card}").bounding_box(), page.locator(target).bounding_box()
    page.mouse.move(start["x"] + 60, start["y"] + 35)
    page.mouse.down()
    page.mouse.move(end["x"] + 60, end["y"] + 12, steps=6)
    expect(page.locator(f"{target} .ghost, .ghost + {target}")).to_have_count(1)
    page.mouse.up()


def test_the_first_empty_board_changes_when_an_agent_connects(team, owner, server, visit, accessible, shots):
    page = visit(owner, "/")
    expect(page.locator("#welcome")).to_contain_text(
        f"claude mcp add --transport http --scope user dibs {server.url}/api/mcp"
    )
    accessible(page)
    shots(page, "board-empty")
    agent = team.agent("Claude Code")
    expect(page.locator("#welcome")).to_contain_text("Claude Code is connected")
    shots(page, "board-connected")
    agent.start_task(id=team.task())
    expect(page.locator("#welcome")).to_have_count(0)


def test_a_card_follows_its_run_while_a_title_is_being_typed(team, owner, agent, visit, accessible):
    task = team.task("Ship it", needsReview=True, priority="high", labels=["api"], dueAt="2020-01-01")
    team.task("Announce it", dependsOn=[task], assignee="me")
    page = visit(owner, "/board")
    expect(page.locator("#T-2")).to_contain_text("Blocked by T-1")
    page.get_by_label("Add a task to Backlog").click()
    typing = page.get_by_label("Title of a new task in Backlog")
    typing.fill("Half a tho")

    lease = agent.start_task(id=task)["leaseToken"]
    card = page.locator("#cards-doing #T-1")
    expect(card).to_contain_text(re.compile(r"Claude Code\s*Working.*Seen.*(19|20) min left", re.DOTALL))
    accessible(page)
    agent.request_input(leaseToken=lease, question="Which region?")
    expect(card).to_contain_text(re.compile(r"Waiting\s*Which region\?"))
    expect(page.locator("#sidebar [data-inbox-count]")).to_have_text("1")
    agent.complete_task(leaseToken=lease, outcome="Shipped.")
    expect(card).to_contain_text("In review")

    page.keyboard.type("ught\nAnd another\n")
    expect(titles(page, "backlog")).to_have_text(["Half a thought", "And another"])
    expect(typing).to_be_focused()
    expect(typing).to_have_value("")


def test_dragging_moves_and_orders_cards(team, owner, visit):
    for title in "ABC":
        team.task(title)
    page = visit(owner, "/board")
    saved(page, lambda: drag(page, "T-3", "#T-1"))
    assert order(owner, "Todo") == ["T-3", "T-1", "T-2"]
    saved(page, lambda: drag(page, "T-1", "#cards-doing"))
    expect(page.locator("#cards-doing #T-1").get_by_role("img", name="Owner")).to_be_visible()
    assert team.state("T-1") == "doing"


def test_a_refused_drag_snaps_back_with_the_reason(team, agent, visit):
    agent.start_task(id=team.task("Held"))
    page = visit(team.person(), "/board")
    drag(page, "T-1", "#cards-done")
    expect(toast(page)).to_contain_text("Claude Code holds T-1")
    expect(titles(page, "doing")).to_have_text(["Held"])


def test_an_owner_is_asked_before_a_move_ends_a_run(team, owner, agent, visit):
    lease = agent.start_task(id=team.task("Held"))["leaseToken"]
    page = visit(owner, "/board")
    titles(page, "doing").focus()
    page.keyboard.press("Shift+H")
    expect(question(page).locator("h3, li")).to_contain_text(["Ends the run of Claude Code", "T-1 Held"])
    page.keyboard.press("Escape")
    expect(titles(page, "doing")).to_be_focused()
    agent.report_progress(leaseToken=lease)

    page.keyboard.press("Shift+H")
    agree(page)
    expect(page.locator("#cards-todo #T-1")).not_to_contain_text("Working")
    assert agent.refused.report_progress(leaseToken=lease)["reason"] == "forced"


def test_the_keyboard_alone_adds_moves_and_finds_tasks(team, owner, server, visit, accessible, shots):
    team.task("First")
    page = visit(owner, "/board")
    page.keyboard.press("c")
    page.keyboard.type("Invoice export")
    page.get_by_label("Ready for an agent").check()
    shots(page, "new-task")
    page.keyboard.press("Enter")
    expect(titles(page, "todo")).to_have_text(["First", "Invoice export"])

    for key in "jj":
        page.keyboard.press(key)
    saved(page, lambda: page.keyboard.press("Shift+K"))
    assert order(owner, "Todo") == ["T-2", "T-1"]
    saved(page, lambda: page.keyboard.press("Shift+ArrowLeft"))
    assert team.state("T-2") == "backlog"
    page.keyboard.press("l")
    expect(titles(page, "todo")).to_be_focused()

    page.keyboard.press("?")
    expect(page.locator("#shortcuts")).to_contain_text("Go to Inbox")
    shots(page, "shortcuts")
    page.keyboard.press("Escape")
    page.keyboard.press("Control+k")
    page.keyboard.type("invoi")
    expect(page.get_by_role("option", selected=True)).to_contain_text("Invoice export")
    accessible(page)
    shots(page, "palette")
    page.keyboard.press("Enter")
    page.wait_for_url("**/tasks/T-2")
    page.keyboard.type("gl")
    page.wait_for_url("**/list")


def test_filters_live_in_the_address_and_shape_new_tasks(team, owner, server, visit):
    for title, labels in (("Tax", ["billing"]), ("Refunds", ["billing"]), ("Logo", []), ("Menu", [])):
        team.task(title, labels=labels)
    page = visit(owner, "/board")
    page.get_by_label("Label", exact=True).select_option("billing")
    expect(titles(page, "todo")).to_have_text(["Tax", "Refunds"])
    page.get_by_label("Filter by text").fill("REF")
    expect(titles(page, "todo")).to_have_text(["Refunds"])
    assert page.url.endswith("/board?q=REF&label=billing")
    page.reload()
    page.get_by_label("Add a task to Todo").click()
    page.get_by_label("Title of a new task in Todo").fill("Refund emails")
    page.keyboard.press("Enter")
    expect(titles(page, "todo")).to_have_text(["Refunds", "Refund emails"])


def test_a_long_column_loads_as_it_scrolls(owner, visit):
    owner.bulk_create_tasks(tasks=[{"title": f"Task {n}"} for n in range(120)])
    page = visit(owner, "/board")
    expect(page.locator("#column-backlog header")).to_contain_text("120")
    for shown in (50, 100):
        expect(titles(page, "backlog")).to_have_count(shown)
        page.locator("#cards-backlog").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    expect(titles(page, "backlog")).to_have_count(120)
    expect(page.locator("#T-100")).to_be_in_viewport()


def test_a_done_card_offers_its_next_step(team, owner, agent, visit):
    lease = agent.start_task(id=team.task())["leaseToken"]
    agent.complete_task(leaseToken=lease, outcome="Built.", nextStep="Deploy build 7")
    page = visit(owner, "/board")
    expect(page.locator("#cards-done #T-1")).to_contain_text("Deploy build 7")
    button(page, "Approve this step").click()
    expect(page.locator("#cards-todo #T-1")).to_contain_text("Step approved")
    assert agent.start_task()["briefing"]["approvedStep"] == "Deploy build 7"


def test_a_phone_moves_a_card_from_its_menu(team, owner, agent, server, visit, accessible, shots):
    for title in "ABCD":
        team.task(title)
    page = visit(owner, "/board", phone=True)
    page.get_by_role("link", name="Todo 4").tap()
    expect(page.locator("#T-1")).to_be_in_viewport(ratio=1)
    button(page, "Move T-1").tap()
    shots(page, "move")
    saved(page, button(page, "Done").tap)
    assert team.state("T-1") == "done"
    accessible(page)
    button(page, "More").tap()
    shots(page, "more")
    page.get_by_role("link", name="Sprints").tap()
    page.wait_for_url("**/sprints")


def test_a_held_finger_drags_a_card(team, owner, visit):
    for title in "ABCD":
        team.task(title, columnId="Backlog")
    page = visit(owner, "/board", phone=True)
    screen = page.context.new_cdp_session(page)
    start, end = (page.locator(card).bounding_box()["y"] for card in ("#T-2", "#T-1"))

    def touch(kind, y=None):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 150, "y": y}] if y else []})

    touch("touchStart", start + 40)
    expect(page.locator("#T-2")).to_contain_class("sortable-chosen")
    for y in (start + 10, end + 40, end + 10):
        touch("touchMove", y)
    expect(page.locator(".ghost + #T-1")).to_have_count(1)
    saved(page, lambda: touch("touchEnd"))
    assert order(owner, "Backlog") == ["T-2", "T-1", "T-3", "T-4"]


def test_the_board_polls_when_the_stream_cannot_get_through(team, owner, new_page, server):
    page = owner.sign_in(new_page(), server)
    page.route("**/live?*", lambda route: route.abort())
    page.goto(f"{server.url}/board")
    expect(page.locator("html")).to_have_attribute("data-link", "polling")
    team.task("Heard anyway")
    expect(titles(page, "todo")).to_have_text(["Heard anyway"])


def test_a_chosen_theme_outlasts_the_page(owner, visit):
    page = visit(owner, "/board")
    page.keyboard.press("Control+k")
    page.keyboard.type("dark\n")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_new_task_takes_the_boards_filters_and_can_go_straight_to_its_brief(new_page, server, owner, shots):
    project = owner.create_project(name="Shop")["project"]["id"]
    page = opened(new_page, server, owner, "/board?priority=high")
    page.get_by_label("Project", exact=True).select_option("Shop")
    expect(page.get_by_label("In project")).to_have_value(project)
    button(page, "New task").click()
    page.keyboard.type("Refunds")
    page.get_by_label("Ready for an agent").check()
    button(page, "Add and write its brief").click()
    expect(page.get_by_label("Outcome")).to_be_focused()
    task = owner.fetch(id="T-1")
    assert (task["title"], task["projectId"], task["priority"]) == ("Refunds", project, "high")
    assert task["state"] == "backlog"  # No agent is handed it without its brief.
    page.keyboard.type("Refunds reach the card.")
    shots(page, "brief-of-a-new-task")
    page.locator("#edit-brief").get_by_role("button", name="Save").click()
    expect(page.locator("#brief .facts")).to_contain_text("Refunds reach the card.")
    assert owner.fetch(id="T-1")["state"] == "backlog"  # Nor without its checks.
    shots(page, "ready")
    saved(page, button(page, "Ready for an agent to start").click)
    assert owner.fetch(id="T-1")["state"] == "todo"


def test_a_card_moved_twice_by_key_never_stops_in_todo_and_z_undoes_it(team, owner, agent, visit):
    team.task(columnId="Backlog")
    page = visit(owner, "/board")
    page.clock.install()
    page.clock.pause_at(datetime.now(UTC) + timedelta(minutes=1))
    titles(page, "backlog").focus()
    page.keyboard.press("Shift+L")
    page.keyboard.press("Shift+L")
    page.clock.resume()
    expect(toast(page)).to_contain_text("Moved T-1 to Doing.")
    assert [event.get("to") for event in owner.get_task_history(id="T-1")["events"]] == [None, "Doing"]
    page.keyboard.press("z")
    expect(page.locator("#cards-backlog #T-1")).to_be_visible()


def test_an_outranked_drop_says_why_and_can_be_made_to_hold(team, owner, agent, visit, accessible, shots):
    team.task("Fix the checkout", priority="high"), team.task("Rename the menu"), team.task("Launch")
    team.task("Write the post", parentId="T-3", columnId="Backlog")
    page = visit(owner, "/board")
    drag(page, "T-2", "#T-1")
    expect(toast(page)).to_contain_text("Agents get T-1 before T-2, because T-1 has a higher priority.")
    expect(titles(page, "todo").first).to_have_text("Fix the checkout")
    accessible(page)
    shots(page, "outranked")
    button(page, "Give T-2 high priority").click()
    expect(titles(page, "todo").first).to_have_text("Rename the menu")
    assert agent.start_task()["task"]["id"] == "T-2"


@pytest.mark.parametrize(("count", "where"), [(30, "#cards-backlog"), (120, "#added-backlog")])
def test_a_task_added_to_a_long_column_is_in_view(agent, owner, visit, shots, count, where):
    agent.bulk_create_tasks(tasks=[{"title": f"Task {n}"} for n in range(count)])
    page = visit(owner, "/board")
    page.get_by_label("Add a task to Backlog").click()
    page.get_by_label("Title of a new task in Backlog").fill("The newest")
    page.keyboard.press("Enter")
    expect(page.locator(where).get_by_text("The newest")).to_be_in_viewport()
    shots(page, f"added-to-{count}")


def test_a_phone_opens_on_the_first_column_with_cards(new_page, server, team, owner):
    team.task()
    page = opened(new_page, server, owner, "/board", phone=True)
    expect(page.locator("#T-1")).to_be_in_viewport(ratio=1)
