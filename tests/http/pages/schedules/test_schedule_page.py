from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from app.http.pages.schedules.plain_choices import from_line, in_words, to_line
from tests.http.pages.pages import Plain, button, opened


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("0 9 * * *", "Daily at 09:00"),
        ("30 7 * * 1-5", "Weekdays at 07:30"),
        ("0 18 * * 0", "Sundays at 18:00"),
        ("0 9 L * *", "The last day of each month at 09:00"),
        ("*/15 * * * *", "Every 15th minute of every hour"),
    ],
)
def test_a_line_is_said_in_words_and_survives_its_editor(line, words):
    assert (in_words(line), to_line(from_line(line))) == (words, line)


def test_a_person_schedules_a_task_and_runs_it_now(team, owner, server, new_page, clock, accessible, shots):
    clock.set(datetime(2035, 1, 1, 8, tzinfo=UTC))
    owner.update_workspace(timeZone="Europe/Paris")
    page = opened(new_page, server, owner, f"/tasks/{team.task('Check the docs for broken links')}")
    page.locator("#property-repeat summary").click()
    page.get_by_label("Put a copy in Todo").select_option("Weekly")
    expect(page.get_by_label("Cron line", exact=True)).to_be_hidden()
    page.get_by_label("Day of the week").select_option("Friday")
    page.get_by_label("Time of day").fill("07:30")
    shots(page, "repeat-editor")
    button(page.locator("#edit-repeat"), "Save").click()
    expect(page.locator(".next-times li")).to_have_text([f"Fri {day} Jan, 07:30" for day in (5, 12, 19)])
    button(page, "Run now").click()
    expect(page.locator("#copies .task-row")).to_contain_text("T-2")
    accessible(page)
    shots(page, "template")

    page.goto(f"{server.url}/tasks/T-2")
    page.locator("#property-notBefore summary").click()
    page.get_by_label("No agent starts it before").fill("2035-01-02T10:00")
    button(page.locator("#edit-notBefore"), "Save").click()
    expect(page.locator("#status")).to_contain_text("Starts after Tue 2 Jan, 10:00")
    page.goto(f"{server.url}/board")
    expect(page.locator("#cards-todo")).to_contain_text("Fridays at 07:30. Next on Fri 5 Jan, 07:30.")
    expect(page.locator("#cards-todo")).to_contain_text("Starts after Tue 2 Jan, 10:00")
    shots(page, "scheduled-cards")
    clock.advance(days=1, hours=1)
    expect(page.locator("#cards-todo")).not_to_contain_text("Starts after")


def test_the_cards_of_a_postponed_plan_say_when_it_starts(team, owner, server):
    team.task(parentId=team.task(notBefore="2090-01-31T09:00"))
    board = Plain(server, owner).get("/board").text
    assert "Starts after Tue 31 Jan 2090, 09:00." in board
    assert "its parent T-1, which starts after Tue 31 Jan 2090, 09:00" in board


def test_a_stale_repeat_editor_undoes_nobodys_schedule(team, owner, server):
    task, browser = team.task(repeat="0 9 * * *"), Plain(server, owner)
    form = browser.form(f"/tasks/{task}", f"/tasks/{task}/repeat")
    owner.update_task(id=task, repeat="0 10 * * *")
    assert browser.post(f"/tasks/{task}/repeat", form | {"kind": ""}).status_code == 409
    browser.post(f"/tasks/{task}/repeat", browser.form(f"/tasks/{task}", f"/tasks/{task}/repeat") | {"kind": ""})
    assert "repeat" not in owner.fetch(id=task)
