"""Sharing localhost with other programs."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.accounts.visiting import PASSWORD, Visitor, give_password
from tests.http.pages.inbox_items import ask
from tests.http.pages.pages import Plain, button


@pytest.fixture
def signed_in(new_page, server, team, owner):
    give_password(owner)
    page = new_page(service_workers="allow")
    page.goto(f"{server.url}/tasks/{team.task()}")
    page.get_by_label("Email").fill(owner.email)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()
    expect(page.locator("html")).to_have_attribute("data-link", "stream")
    return page


def comment(page):
    page.get_by_label("Write a comment").fill("Mine")
    button(page, "Comment").click()


def test_a_program_that_is_handed_the_cookies_can_change_nothing(signed_in, server, team):
    cookies = {cookie["name"]: cookie["value"] for cookie in signed_in.context.cookies()}
    for fields in ({}, {"port_key": "a guess"}):
        other = Plain(server, SimpleNamespace(cookies=lambda url: cookies))
        assert other.post("/tasks/T-1/trash", fields, allow_redirects=False).headers["Location"] == "/sign-in"
    comment(signed_in)
    expect(signed_in.locator(".comment")).to_have_count(1)
    assert team.history("T-1") == ["created", "commented"]

    signed_in.goto(f"{server.url}/settings/connections")  # A form that no script sends has the key too.
    button(signed_in, "Make a token").click()
    signed_in.locator("#new-token").get_by_label("Name", exact=True).fill("CI")
    button(signed_in, "Make token").click()
    expect(signed_in.locator("#token")).to_contain_text("dibs_")


def test_the_service_worker_has_the_key_for_a_notifications_buttons(signed_in, team, agent):
    lease, question = ask(team, agent)
    signed_in.evaluate("navigator.serviceWorker.ready")
    (worker,) = signed_in.context.service_workers
    worker.evaluate("(push) => answer(push, 'Yes')", {"itemId": question, "workspace": team.id})
    assert agent.report_progress(leaseToken=lease)["answers"][0]["answer"] == "Yes"


def test_a_browser_that_lost_its_key_is_asked_to_sign_in(signed_in):
    signed_in.evaluate("localStorage.clear()")
    comment(signed_in)
    expect(signed_in.get_by_label("Password")).to_be_visible()


def test_copies_of_one_installation_on_two_ports_keep_their_own_sign_ins(team):
    browser, people = Visitor(), {7420: give_password(team.owner), 7421: give_password(team.person())}
    for port, person in people.items():
        here = f"http://localhost:{port}"
        token = Plain.field(browser.get("/sign-in", base_url=here).text, "csrf_token")
        form = {"csrf_token": token, "email": person.email, "password": PASSWORD}
        browser.http.post("/sign-in", base_url=here, data=form)
    for port, person in people.items():
        assert person.email in browser.get("/settings/account", base_url=f"http://localhost:{port}").text
