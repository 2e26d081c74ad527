"""Sharing localhost with other programs."""

from functools import partial
from http.cookies import SimpleCookie
from threading import Thread
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect
from werkzeug.serving import make_server

from app.http.pages import port_keys
from app.server import create_app
from tests.accounts.visiting import PASSWORD, Visitor, give_password
from tests.http.oauth.client import OAuthClient
from tests.http.pages.inbox_items import ask
from tests.http.pages.pages import Plain, button


def sign_in(page, server, owner, path):
    give_password(owner)
    page.goto(server.url + path)
    page.get_by_label("Email").fill(owner.email)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()
    expect(page.locator("html")).to_have_attribute("data-link", "stream")
    return page


@pytest.fixture
def signed_in(new_page, server, team, owner):
    return sign_in(new_page(service_workers="allow"), server, owner, f"/tasks/{team.task('Private plans')}")


@pytest.fixture
def neighbour():
    """A server on another port, which notes the cookies that it is sent."""
    cookies = SimpleCookie()

    def serve(environ, start_response):
        cookies.load(environ.get("HTTP_COOKIE", ""))
        start_response("200 OK", [("Content-Type", "text/html")])
        return [b"<p>A development server"]

    listening = make_server("127.0.0.1", 0, serve, threaded=True)
    Thread(target=listening.serve_forever, args=[0.01], daemon=True).start()
    yield SimpleNamespace(url=f"http://127.0.0.1:{listening.port}", cookies=cookies)
    listening.shutdown()


def comment(page):
    page.get_by_label("Write a comment").fill("Mine")
    button(page, "Comment").click()


def test_a_server_that_the_browser_visits_can_neither_read_nor_change_anything(signed_in, server, team, neighbour):
    tab = signed_in.context.new_page()
    tab.goto(f"{neighbour.url}/w/{team.id}/board")
    script = requests.Session()
    script.cookies.update({name: morsel.value for name, morsel in neighbour.cookies.items()})
    assert len(script.cookies) == 2
    paths = ("/tasks/T-1", "/settings/transfer/export", "/settings/webhooks", "/live/poll", "/sw/token", "/workspaces")
    for path in (*paths, f"/w/{team.id}/list", "/board?port_pass=9999999999.00"):
        assert script.get(server.url + path).status_code == 401, path
    assert script.get(f"{server.url}/port-pass", headers={"X-Dibs-Port-Key": "a guess"}).text == ""

    form = script.get(f"{server.url}/sign-in?port_pass=").text
    fields = {"csrf_token": Plain.field(form, "csrf_token"), "port_key": "a guess"}
    for path in ("/tasks/T-1/trash", "/sign-out"):
        reply = script.post(server.url + path, fields, allow_redirects=False)
        assert (reply.headers["Location"], reply.headers.get("Clear-Site-Data")) == ("/sign-in", None)
    read = "(url) => fetch(url, {credentials: 'include'}).then((reply) => reply.text(), () => 'refused')"
    assert tab.evaluate(read, f"{server.url}/tasks/T-1") == "refused"
    send = """([action, fields]) => {
        const form = Object.assign(document.createElement("form"), {method: "post", action});
        for (const [name, value] of Object.entries(fields))
            form.append(Object.assign(document.createElement("input"), {name, value}));
        document.body.append(form);
        form.submit();
    }"""
    with tab.expect_response(lambda response: response.request.method == "POST") as answer:
        tab.evaluate(send, [f"{server.url}/w/{team.id}/tasks/T-1/trash", fields])
    assert answer.value.headers["location"] == "/sign-in"
    tab.close()

    comment(signed_in)
    expect(signed_in.locator(".comment")).to_have_count(1)
    assert team.history("T-1") == ["created", "commented"]

    signed_in.goto(f"{server.url}/settings/connections")  # A form that no script sends has the key too.
    button(signed_in, "Make a token").click()
    signed_in.locator("#new-token").get_by_label("Name", exact=True).fill("CI")
    button(signed_in, "Make token").click()
    expect(signed_in.locator("#token")).to_contain_text("dibs_")


@pytest.mark.parametrize("workers", ["allow", "block"])
def test_links_reloads_tabs_downloads_and_consent_stay_signed_in(new_page, server, team, owner, neighbour, workers):
    page = sign_in(new_page(service_workers=workers), server, owner, f"/tasks/{team.task('Private plans')}")
    here, detours = f"{server.url}/w/workshop-{team.id}", []
    if workers == "allow":
        ready = "navigator.serviceWorker.ready.then((worker) => worker.navigationPreload.getState())"
        while page.evaluate(ready)["headerValue"] == "true":  # The browser's own value, until the page has set it.
            pass
    page.context.on("request", lambda request: request.is_navigation_request() and detours.append(request.url))

    page.reload()
    expect(page.get_by_role("heading", name="Private plans")).to_be_visible()
    page.get_by_role("link", name="List", exact=True).click()
    expect(page.get_by_role("link", name="Private plans")).to_be_visible()
    expect(page).to_have_url(f"{here}/list")
    page.go_back()
    expect(page.get_by_role("heading", name="Private plans")).to_be_visible()
    tab = page.context.new_page()
    tab.goto(f"{server.url}/settings/transfer?a=b%20c#main")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download CSV").click()
    assert "Private plans" in download.value.path().read_text()
    expect(tab).to_have_url(f"{here}/settings/transfer?a=b%20c#main")

    client = OAuthClient(redirect_uris=[f"{neighbour.url}/callback"])
    tab.goto(server.url + client.request(redirect_uri=f"{neighbour.url}/callback", resource=None))
    button(tab, "Allow").click()
    tab.wait_for_url(f"{neighbour.url}/callback?code=*")
    assert any("port_pass" in url for url in detours) == (workers == "block")


def test_a_pass_opens_pages_for_a_minute_and_only_with_its_own_cookie(owner, monkeypatch):
    give_password(owner)
    browser, other = Visitor(), Visitor()
    browser.sign_in(owner.email, port_key="mine")
    other.sign_in(owner.email, port_key="theirs")
    address = "/list?port_pass=" + browser.get("/port-pass", headers={"X-Dibs-Port-Key": "mine"}).text
    assert (browser.get(address).status_code, other.get(address).status_code) == (200, 401)
    assert "port_pass" not in browser.get(address).text
    monkeypatch.setattr(port_keys, "PASS_SECONDS", -1)
    expired = browser.get("/port-pass", headers={"X-Dibs-Port-Key": "mine"}).text
    assert browser.get(f"/list?port_pass={expired}").status_code == 401


def test_over_https_too_the_cookie_opens_nothing_without_its_key(owner, configure):
    configure(url="https://dibs.example")
    give_password(owner)
    browser = Visitor(app=create_app())
    browser.http.open = partial(browser.http.open, base_url="https://dibs.example")
    form = Plain.field(browser.get("/sign-in").text, "csrf_token")
    fields = {"csrf_token": form, "email": owner.email, "password": PASSWORD, "port_key": "mine"}
    browser.http.post("/sign-in", data=fields, headers={"Referer": "https://dibs.example/sign-in"})
    statuses = [browser.get("/workspaces", headers={"X-Dibs-Port-Key": key}).status_code for key in ("", "mine")]
    assert statuses == [401, 200]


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
