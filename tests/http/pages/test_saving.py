"""Sending a form again does nothing twice."""

import pytest
from playwright.sync_api import expect

from tests.http.pages.pages import Plain, button, opened, toast

ADDING = [
    ("/board", "/tasks", {"title": "Once"}),
    ("/tasks/T-1", "/tasks/T-1/comments", {"body": "Once"}),
    ("/tasks/T-1", "/tasks/T-1/checks", {"url": "https://example.com"}),
    ("/tasks/T-1", "/tasks/T-1/time", {"minutes": "5"}),
    ("/projects", "/projects", {"name": "Once"}),
    ("/projects", "/memory", {"content": "Once"}),
    ("/sprints", "/sprints", {"name": "Once"}),
    ("/settings/workspace", "/settings/workspace/columns", {"name": "Once"}),
    ("/settings/webhooks", "/settings/webhooks", {"url": "https://example.com"}),
    ("/settings/people", "/settings/people/invitations", {}),
    ("/settings/connections", "/settings/connections/tokens", {"name": "Once"}),
]


def events(team):
    return len(team.rows("SELECT seq FROM events WHERE workspace_id = %(ws)s"))


def lose_next_answer(page, address):
    """And the answers to the resends that the page makes by itself."""
    page.route(address, lambda route: (route.fetch(), route.abort()), times=3)


def test_every_form_that_adds_something_adds_it_once(team, owner, server):
    team.task()
    browser = Plain(server, owner)
    for path, action, typed in ADDING:
        form, before = browser.form(path, action) | typed, events(team)
        assert [browser.post(action, form).status_code for _ in range(2)] == [200, 200], action
        assert events(team) == before + 1, action


def test_a_resend_gets_the_first_reply(owner, server):
    browser = Plain(server, owner)
    form = {"do": "pair", "form_key": "as drawn"}
    first, second = (browser.post("/settings/phone", form).text for _ in range(2))
    assert first == second


def test_a_check_whose_answer_was_lost_is_added_once(new_page, server, team, owner):
    page = opened(new_page, server, owner, f"/tasks/{team.task()}")
    lose_next_answer(page, "**/checks")
    button(page, "Add a check").click()
    page.get_by_text("A page answers").click()
    page.get_by_label("Address").fill("https://example.com/health")
    button(page, "Add check").click()
    expect(page.get_by_role("alert")).to_contain_text("may not have been saved")
    expect(page.locator("#checks li")).to_have_count(1)
    button(page, "Add check").click()
    expect(page.locator("#add-check")).to_be_hidden()
    assert len(owner.fetch(id="T-1")["verification"]) == 1


@pytest.mark.parametrize("reloads", [False, True])
def test_a_comment_is_resent_once_and_can_then_be_said_again(new_page, server, team, owner, reloads):
    page = opened(new_page, server, owner, f"/tasks/{team.task()}")
    lose_next_answer(page, "**/comments")
    text = page.get_by_label("Write a comment")
    text.fill("Yes")
    button(page, "Comment").click()
    expect(toast(page)).to_contain_text("may not have been saved")
    if reloads:
        page.reload()
    expect(page.locator(".comment")).to_have_count(1)
    expect(text).to_have_value("Yes")
    button(page, "Comment").click()
    expect(text).to_have_value("")
    assert team.history("T-1") == ["created", "commented"]
    text.fill("Yes")
    button(page, "Comment").click()
    expect(page.locator(".comment")).to_have_count(2)
