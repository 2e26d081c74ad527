"""The account pages in Chromium, from first run to disconnecting an agent."""

import requests
from playwright.sync_api import expect

from app.accounts import links
from app.db.orm import orm_session
from app.db.sql import transaction
from tests.accounts.visiting import PASSWORD, new_email, path_of, rest, works
from tests.http.oauth.client import OAuthClient
from tests.http.pages.pages import agree
from tests.steps import start


def test_first_run_then_an_invitation_then_a_password(server, new_page, accessible, shots):
    def look(page, name):
        accessible(page)
        shots(page, name)

    with orm_session() as session:
        link = server.url + path_of(links.issue(session, links.Purpose.WELCOME))
    page, email = new_page(timezone_id="Asia/Tokyo"), new_email()
    page.goto(link)
    look(page, "welcome")
    for label, text in {"Your name": "Founder", "Email": email, "Password": PASSWORD, "Workspace": "Studio"}.items():
        page.get_by_label(label).fill(text)
    page.get_by_role("button", name="Create workspace").click()
    page.wait_for_url("**/board")
    with transaction() as sql:
        assert sql.value(str, "SELECT time_zone FROM workspaces ORDER BY id DESC") == "Asia/Tokyo"

    page.goto(f"{server.url}/settings/people")
    page.get_by_role("button", name="Invite").click()
    look(page, "invite")
    page.get_by_role("button", name="Make the link").click()
    guest = new_page(phone=True, javascript=False)
    guest.goto(server.url + path_of(page.locator("#link").inner_text()))
    shots(page, "invited"), shots(guest, "join")
    for label, text in {"Your name": "Guest", "Email": new_email(), "Password": PASSWORD}.items():
        guest.get_by_label(label).fill(text)
    guest.get_by_role("button", name="Create account and join").click()
    guest.wait_for_url("**/board")
    page.get_by_role("link", name="Done").click()
    page.get_by_label("Manage Guest").click()
    page.get_by_role("button", name="Make owner").click()
    agree(page)
    expect(page.get_by_text("Guest is now an owner.")).to_be_visible()
    look(page, "people")

    phone = new_page(phone=True)
    phone.goto(f"{server.url}/settings/account")
    look(phone, "sign-in")
    phone.get_by_label("Email").fill(email)
    phone.get_by_label("Password").fill(PASSWORD)
    phone.get_by_role("button", name="Sign in").click()
    phone.wait_for_url("**/settings/account")
    look(phone, "account")
    phone.get_by_role("button", name="Sign out the others").click()
    expect(phone.get_by_text("Your other devices are signed out.")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_client_is_allowed_seen_to_arrive_narrowed_and_disconnected(
    team, owner, agent, server, endpoint, new_page, accessible, shots
):
    start(agent, team.task("Move billing to the new queue"))
    page = owner.sign_in(new_page(), server)
    page.goto(f"{server.url}/settings/connections?client=codex")
    expect(page.locator("#set-up")).to_contain_text(f"codex mcp add dibs --url {server.url}/api/mcp")
    expect(page.locator("#arrival")).to_contain_text("Waiting for Codex")

    client, consent = OAuthClient(), page.context.new_page()
    redirect = endpoint.url.replace("127.0.0.1", "localhost") + "/callback"
    consent.goto(server.url + client.request(redirect_uri=redirect, resource=f"{server.url}/api/mcp"))
    accessible(consent), shots(consent, "consent")
    consent.get_by_role("button", name="Allow").click()
    form = {"grant_type": "authorization_code", "client_id": client.id, "code_verifier": client.verifier}
    form |= {"code": endpoint.next("/callback").query["code"], "redirect_uri": redirect}
    token = requests.post(f"{server.url}/oauth/token", form).json()["access_token"]
    page.bring_to_front()
    expect(page.locator("#arrival")).to_contain_text("Codex arrived")
    accessible(page), shots(page, "connections")

    page.get_by_label("Manage Codex").click()
    page.get_by_label("Name", exact=True).fill("Reviewer")
    page.get_by_role("radio", name="Write").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="Reviewer")).to_be_visible()
    assert rest("GET", "/me", token).json["scope"] == "write"
    accessible(page), shots(page, "connection")
    page.get_by_role("button", name="Disconnect").click()
    agree(page)
    page.wait_for_url("**/settings/connections")
    assert not works(token)

    page.get_by_role("button", name="Make a token").click()
    page.get_by_label("Name", exact=True).fill("Nightly CI")
    shots(page, "new-token")
    page.get_by_role("button", name="Make token").click()
    assert works(page.locator("#token").inner_text())
    accessible(page), shots(page, "token")
