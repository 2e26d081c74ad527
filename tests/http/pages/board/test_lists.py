"""The list, the archive, the trash, search and sprints, in Chromium."""

from functools import partial

import pytest
from playwright.sync_api import expect

from tests.http.pages.pages import agree, button, opened, toast


@pytest.fixture
def visit(new_page, server):
    return partial(opened, new_page, server)


def rows(page):
    return page.locator("tbody tr")


def test_a_bulk_edit_changes_what_it_can_and_names_the_rest(team, owner, agent, visit, accessible):
    for title in "ABCD":
        team.task(title, labels=["old", "kept"])
    agent.start_task(id="T-3")
    page = visit(team.person(), "/list")
    page.get_by_label("Select T-4").click()
    page.get_by_label("Select T-2").click(modifiers=["Shift"])
    page.get_by_label("Set priority").select_option("high")
    team.task("Arrives meanwhile")
    expect(rows(page)).to_have_count(5)
    page.get_by_label("Add a label").fill("new")
    page.get_by_label("Remove a label").select_option("old")
    accessible(page)
    button(page, "Apply").click()

    expect(page.locator(".toast")).to_contain_text(["Left T-3 alone. Claude Code holds T-3.", "Changed 2 tasks."])
    changed = owner.list_tasks(priority="high")["tasks"]
    assert {task["id"]: task["labels"] for task in changed} == {"T-4": ["kept", "new"], "T-2": ["kept", "new"]}
    expect(page.locator(".selection-bar")).to_be_hidden()


def test_tasks_go_to_the_trash_and_the_archive_and_come_back(team, owner, server, visit, accessible, shots):
    team.task("Mistake")
    team.task("Finished", columnId="Done")
    page = visit(owner, "/list")
    page.get_by_label("Select T-1").check()
    button(page, "Move to trash").click()
    expect(rows(page)).to_have_count(1)

    page.goto(f"{server.url}/archive")
    shots(page, "archive-empty")
    button(page, "Archive finished tasks").click()
    agree(page)
    for path, title in (("archive", "Finished"), ("trash", "Mistake")):
        expect(toast(page)).to_be_visible()
        page.goto(f"{server.url}/{path}")
        expect(rows(page)).to_contain_text([title])
        page.get_by_label("Select all").check()
        accessible(page)
        shots(page, path)
        button(page, "Restore").click()
        expect(page.locator(".empty")).to_contain_text(f"The {path} is empty")
    assert len(owner.list_tasks()["tasks"]) == 2


def test_search_finds_as_you_type(team, owner, agent, server, visit, accessible, shots):
    team.task("Invoice <b>layout</b>")
    agent.add_comment(id=team.task("Refunds"), body="The invoice total is wrong.")
    page = visit(owner, "/board")
    page.keyboard.press("/")
    page.keyboard.type("refunds\n")
    expect(page.locator(".result")).to_have_count(1)
    page.get_by_label("Search everything").fill("invoi")
    expect(page.locator(".result")).to_contain_text(["Invoice <b>layout</b>", "The invoice total is wrong."])
    expect(page.locator("mark")).to_have_text(["Invoi", "invoi"])
    accessible(page)
    shots(page, "search")
    page.locator(".result").last.click()
    page.wait_for_url("**/tasks/T-2")


def test_a_sprint_is_planned_started_and_completed(team, owner, visit, accessible, shots):
    for title in ("Keep", "Not now"):
        team.task(title)
    page = visit(owner, "/sprints")
    shots(page, "sprints-empty")
    button(page, "New sprint").click()
    page.keyboard.type("Sprint 1\n")
    for task in ("T-1", "T-2"):
        button(page, f"Add {task} to the sprint").click()
        expect(page.locator(f"#planned-{task}")).to_be_visible()
    button(page, "Take T-2 out of the sprint").click()
    expect(page.locator("#unplanned-T-2")).to_be_visible()
    page.keyboard.press("e")
    page.locator("#edit-sprint").get_by_label("Goal").fill("Ship it")
    button(page, "Save").click()
    button(page, "Start sprint").click()
    expect(toast(page)).to_have_text("Sprint 1 has started.")
    assert owner.get_active_sprint()["sprint"]["goal"] == "Ship it"
    accessible(page)
    button(page, "Complete sprint").click()
    expect(page.get_by_label("Name of the new sprint")).to_have_value("Sprint 2")
    shots(page, "sprint-complete")
    button(page, "Complete").click()
    expect(toast(page)).to_contain_text("1 unfinished task went to Sprint 2")
    expect(page.get_by_role("region", name="Sprint 2")).to_contain_text("Keep")
    page.get_by_role("link", name="Sprint 1").click()
    expect(page.locator("#carried")).to_contain_text("Keep")
    shots(page, "sprint-result")


def test_select_all_is_ticked_only_while_every_row_is(team, owner, visit):
    team.task("Tax"), team.task("Logo")
    page = visit(owner, "/list?q=tax")
    page.get_by_label("Select all").check()
    page.get_by_label("Filter by text").fill("")
    expect(rows(page)).to_have_count(2)
    expect(page.get_by_label("Select all")).not_to_be_checked()
    expect(page.get_by_label("Select T-2")).not_to_be_checked()


def test_a_phones_list_shows_priority_and_due_date(team, owner, visit, shots):
    team.task("Send the invoices for December", priority="high", dueAt="2040-01-05")
    team.task("Logo", priority="urgent"), team.task("Menu")
    page = visit(owner, "/list", phone=True)
    expect(page.locator("#T-1")).to_contain_text("High Due 5 Jan 2040", use_inner_text=True)
    shots(page, "list-facts")
