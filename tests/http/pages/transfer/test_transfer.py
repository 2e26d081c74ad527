import json

import pytest
from playwright.sync_api import expect

from tests.transfer import samples
from tests.transfer.moving import count, tasks
from tests.worker import deliver_all


@pytest.fixture
def page(owner, new_page, server):
    page = owner.sign_in(new_page(), server)
    page.goto(f"{server.url}/settings/transfer")
    return page


def choose(page, name, sample):
    page.get_by_label("Plan or exported file").set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": samples.as_bytes(sample)}
    )
    page.get_by_role("button", name="Preview import").click()


def test_a_person_previews_remaps_imports_and_exports(team, page, accessible, shots):
    accessible(page)
    shots(page, "transfer-start")
    choose(page, "Jira.csv", samples.JIRA.replace("Medium", "<b>Soon</b>"))
    expect(page.get_by_text('Priority "<b>Soon</b>"')).to_be_visible()
    page.get_by_label("Column for Deploy").select_option("Todo")
    page.get_by_label("Column for Closed").select_option("skip")
    page.get_by_role("button", name="Update preview").click()
    expect(page.locator(".stat", has_text="Skipped")).to_contain_text("1")
    accessible(page)
    shots(page, "transfer-preview")
    assert count(team, "tasks") == 0

    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("link", name="Go to the board")).to_be_visible()
    shots(page, "transfer-done")
    assert {title: task["state"] for title, task in tasks(team).items()} == {"Add the form": "todo", "Checkout": "done"}

    page.get_by_role("link", name="Choose another file").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download JSON").click()
    assert len(json.loads(download.value.path().read_bytes())["tasks"]) == 2


def test_a_person_sends_a_plan_to_todo_in_a_new_project(team, page, accessible, shots):
    choose(page, "tasks.md", samples.SPEC_KIT)
    page.get_by_label("Project", exact=True).fill("Shed")
    page.get_by_label("Unfinished tasks").select_option("Todo")
    accessible(page)
    shots(page, "transfer-plan")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("link", name="Go to the board")).to_be_visible()
    assert count(team, "tasks", "state = 'todo' AND project_id IS NOT NULL") == 6


def test_the_choice_of_notion_databases_holds(team, page):
    choose(page, "Notion.zip", samples.NOTION)
    page.get_by_label("Column for Not started").select_option("Todo")
    page.get_by_label("Tasks", exact=True).uncheck()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Nothing is ticked").first).to_be_visible()
    page.get_by_label("Projects", exact=True).check()
    page.get_by_role("button", name="Update preview").click()
    expect(page.get_by_label("Column for Planning")).to_be_visible()
    expect(page.get_by_label("Tasks", exact=True)).not_to_be_checked()
    assert count(team, "tasks") == 0


def test_without_scripts_the_page_asks_what_the_file_leaves_open(team, owner, new_page, server, shots):
    page = owner.sign_in(new_page(phone=True, javascript=False), server)
    page.goto(f"{server.url}/settings/transfer")
    choose(page, "tasks.csv", "Title,Due\nCafé,01/02/2026\n".encode("cp1252"))
    page.get_by_label("Text encoding").select_option("windows-1252")
    page.get_by_role("button", name="Preview import").click()
    shots(page, "transfer-question")
    page.get_by_label("01/02/2026 means").select_option("month-first")
    page.get_by_role("button", name="Preview import").click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("link", name="Go to the board")).to_be_visible()
    assert tasks(team)["Café"]["dueAt"] == "2026-01-02"


def test_a_large_file_shows_progress_until_a_worker_is_done(team, page, shots):
    choose(page, "board.json", {**samples.TRELLO, "prefs": "x" * 5_000_000})
    expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()
    shots(page, "transfer-progress")
    deliver_all(team)
    expect(page.get_by_label("Column for Ideas")).to_be_visible()
