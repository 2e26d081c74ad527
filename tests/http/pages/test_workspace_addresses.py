"""Each tab keeps its own workspace, whatever the others do."""

import re
from html import unescape

import pytest
from playwright.sync_api import expect

from app.accounts.people import load_person
from app.accounts.workspaces import add_member
from app.change import change
from app.core.workspace_paths import PREFIX, workspace_path
from tests.accounts.visiting import Visitor
from tests.http.oauth.client import OAuthClient
from tests.http.pages.inbox_items import ask
from tests.http.pages.pages import button, opened
from tests.team import Team

AS_A_BROWSER = {"Accept": "text/html"}


@pytest.fixture
def beta(owner):
    other = Team("Beta")
    person = load_person(owner.person_id)
    with change(other.dibs) as c:
        add_member(c, person, "member")
    other.task("Beta's plan")
    return other


def titles(team):
    return sorted(task["title"] for task in team.owner.list_tasks()["tasks"])


def test_a_tab_stays_in_its_workspace_after_another_has_switched(new_page, server, team, owner, beta, shots):
    team.task("Alpha's plan")
    page = opened(new_page, server, owner, "/tasks/T-1")
    other = page.context.new_page()
    other.goto(f"{server.url}/board")
    other.locator("#account-menu summary").click()
    shots(other, "workspace-menu")
    other.get_by_role("link", name="Beta").click()
    expect(other).to_have_url(f"{server.url}/w/beta-{beta.id}/board")
    ask(beta, beta.agent())
    expect(other.locator(".sidebar [data-inbox-count]")).to_have_text("1")

    owner.add_comment(id="T-1", body="Still live.")
    expect(page.locator(".comment")).to_contain_text("Still live.")
    expect(page.locator(".sidebar [data-inbox-count]")).to_have_text("")
    page.keyboard.press("c")
    page.locator("#new-task").get_by_label("Title").fill("Typed under Alpha")
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("T-2")
    assert "Typed under Alpha" in titles(team)
    page.keyboard.press("Control+k")
    page.keyboard.type("plan")
    expect(page.get_by_role("option", name="Alpha's plan")).to_be_visible()
    page.keyboard.press("Escape")

    page.reload()
    expect(page.get_by_role("heading", name="Alpha's plan")).to_be_visible()
    page.goto(f"{server.url}/settings/transfer")
    other.reload()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert "Alpha's plan" in download.value.path().read_text()
    page.locator("#account-menu summary").click()
    button(page, "Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()


def test_a_short_address_leads_to_the_workspace_last_opened(team, owner, beta):
    browser = Visitor(owner)
    assert browser.get("/list?q=a%20b", headers=AS_A_BROWSER).location == f"/w/workshop-{team.id}/list?q=a%20b"
    browser.get(f"/w/beta-{beta.id}/list", headers=AS_A_BROWSER)
    browser.get(f"/w/workshop-{team.id}/list", headers={"X-Dibs-Refresh": "1"})
    assert browser.get("/tasks/T-1", headers=AS_A_BROWSER).location == f"/w/beta-{beta.id}/tasks/T-1"


def test_links_outlive_a_renaming_a_sign_in_and_the_release_that_sent_them(team, owner, beta):
    beta.owner.update_workspace(name="Côté jardin")
    for link in (f"/w/beta-{beta.id}/tasks/T-1", f"/w/{beta.id}/tasks/T-1", f"/tasks/T-1?workspace={beta.id}"):
        page = Visitor(owner).get(link, headers=AS_A_BROWSER, follow_redirects=True)
        assert page.request.path == f"/w/cote-jardin-{beta.id}/tasks/T-1"
        assert "Beta&#39;s plan" in page.text
    assert Visitor().get(f"/w/{beta.id}/inbox").location == f"/sign-in?next=%2Fw%2F{beta.id}%2Finbox"


def test_every_link_and_form_of_every_page_names_the_workspace(team, owner, agent):
    owner.create_project(name="Shop")
    owner.create_sprint(name="One")
    team.task(description='See T-2 and `<a href="/board">`.', projectId="Shop")
    ask(team, agent)
    browser, prefix = Visitor(owner), f"/w/{team.id}/"
    waiting, seen, elsewhere = [f"{prefix}board"], set(), set()
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            page = browser.get(path, follow_redirects=True).text
            for attribute, address in re.findall(r'<[^<>]*?\s(href|action|formaction)="(/[^"#?]*)', page):
                if not address.startswith(prefix):
                    elsewhere.add(address.split("/")[1])
                elif attribute == "href":
                    waiting.append(unescape(address))
    assert len(seen) > 20
    assert elsewhere == {"assets", "manifest.webmanifest", "sign-out", "workspaces"}
    assert '&lt;a href="/board"&gt;' in browser.get(f"{prefix}tasks/T-1").text.replace("&quot;", '"')


def test_forms_act_where_their_address_says_and_a_browsers_must_say(team, owner, beta):
    browser, client = Visitor(owner), OAuthClient()
    fields = {"csrf_token": browser.csrf(), "title": "Typed under Alpha"}
    browser.get(f"/w/beta-{beta.id}/board", headers=AS_A_BROWSER)
    assert browser.post(f"/w/{team.id}/tasks", **fields).location == f"/w/{team.id}/board"
    assert browser.http.post("/tasks", data=fields, headers={"Origin": "http://localhost"}).status_code == 422
    assert (titles(team), titles(beta)) == (["Typed under Alpha"], ["Beta's plan"])
    consent = {"csrf_token": fields["csrf_token"], "workspace": team.id, "name": "Codex", "scope": "read"}
    assert "code=" in browser.post(client.request(), **consent).location


def test_a_strangers_workspace_is_not_found_and_its_page_leads_away(owner):
    browser, stranger = Visitor(owner), Team()
    stranger.task("Theirs")
    for path in (f"/w/{stranger.id}/tasks/T-1", f"/w/{10**30}/board", "/w/x/board", f"/w/{stranger.id}/live"):
        page = browser.get(path, headers=AS_A_BROWSER)
        assert (page.status_code, 'href="/board"' in page.text) == (404, True)
    assert browser.post(f"/w/{stranger.id}/tasks/T-1/trash").status_code == 404


@pytest.mark.parametrize(
    ("name", "prefix"),
    [("Größe & Co.", "/w/grosse-co-7"), ("日本", "/w/7"), ("Team 2", "/w/team-2-7"), ("a" * 99, f"/w/{'a' * 40}-7")],
)
def test_any_name_gives_an_address_that_is_read_back(name, prefix):
    assert workspace_path(7, name=name) == prefix
    assert PREFIX.match(f"{prefix}/board")[1] == "7"
