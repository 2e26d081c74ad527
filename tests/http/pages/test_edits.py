"""A stale form never undoes someone else's edit."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.http.pages.pages import Plain, button, opened

SETTINGS = "/settings/workspace"


def task(team):
    path = f"/tasks/{team.task(description='One')}"
    return path, f"{path}/edit", "description"


def project(team):
    path = "/projects/" + team.owner.create_project(name="Web", instructions="One\nTwo")["project"]["id"]
    return path, path, "instructions"


def sprint(team):
    return "/sprints", f"/sprints/{team.owner.create_sprint(name='One')['sprint']['id']}/edit", "goal"


def memory(team):
    team.owner.record_decision(content="One")
    path = "/memory/" + team.owner.get_context()["memory"][0]["id"]
    return path, path, "content"


def workspace(team):
    return SETTINGS, SETTINGS, "name"


def column(team):
    return SETTINGS, f"{SETTINGS}/columns/todo", "name"


def connection(team):
    path = "/settings/connections/" + team.agent().caller.actor_id
    return path, path, "name"


def webhook(team):
    path = "/settings/webhooks/" + team.owner.create_webhook(url="https://example.com/one")["webhook"]["id"]
    return path, path, "url"


@pytest.mark.parametrize("editor", [task, project, sprint, memory, workspace, column, connection, webhook])
def test_of_racing_edits_one_is_saved_and_the_others_keep_their_text(team, server, editor):
    path, action, name = editor(team)
    browser = Plain(server, team.owner)
    drawn = browser.form(path, action, f"was.{name}")
    texts = [f"https://example.com/{number}" for number in range(4)]
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda text: browser.post(action, drawn | {name: text}, allow_redirects=False), texts))
    (winner,) = [text for text, reply in zip(texts, replies, strict=True) if reply.status_code == 303]
    for text, reply in zip(texts, replies, strict=True):
        assert text == winner or (reply.status_code, winner in reply.text, text in reply.text) == (409, True, True)

    assert browser.post(action, drawn).ok  # Untouched, it puts nothing back.
    assert browser.form(path, action, f"was.{name}")[name] == [winner]


def test_a_change_to_another_field_stands(team, owner, server):
    path, action, _ = project(team)
    browser = Plain(server, owner)
    drawn = browser.form(path, action)
    owner.update_project(projectId="Web", instructions="Theirs", needsReview=True)
    assert browser.post(action, drawn | {"name": " "}).status_code == 422
    assert browser.post(action, drawn | {"name": "Site"}).ok
    (saved,) = owner.list_projects()["projects"]
    assert (saved["name"], saved["instructions"], saved["needsReview"]) == ("Site", "Theirs", True)


def test_settings_show_the_other_text_and_replace_it_when_told_to(new_page, server, owner):
    page = opened(new_page, server, owner, SETTINGS)
    page.locator("#general").get_by_label("Name").fill("Mine")
    owner.update_workspace(name="Theirs", timeZone="Asia/Tokyo")
    expect(page.locator("#account-menu")).to_contain_text("Theirs")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Theirs")
    button(page, "Replace it with mine").click()
    expect(page.locator("#account-menu")).to_contain_text("Mine")
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
