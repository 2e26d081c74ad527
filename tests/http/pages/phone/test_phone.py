"""The installed app, on a phone-sized Chromium with its real service worker."""

import json
import re
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from playwright.sync_api import expect

from app.accounts import devices
from app.accounts.workspaces import add_member, person_by_email
from app.change import change
from tests.gunicorn import running_server
from tests.http.pages.inbox_items import QUESTION, ask, hand_in
from tests.team import Team
from tests.worker import deliver_all, eventually

# Chromium can subscribe only at its maker's push service, so the page is given the stand-in's subscription.
SUBSCRIBE = """
    PushManager.prototype.getSubscription = async () =>
        localStorage.key0 ? { unsubscribe: () => delete localStorage.key0 } : null;
    PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
        localStorage.key0 = applicationServerKey;
        return { toJSON: () => (%s) };
    };
"""
# Nothing can tap the system's notification shade, so the real handler is handed the event that a tap would make.
TAP = """async ({ action, reply }) => {
    const [notification] = await notifications();
    const event = new NotificationEvent("notificationclick", { notification, action, reply });
    await new Promise((done) => dispatchEvent(Object.assign(event, { waitUntil: done })));
}"""
SHOWN = """async () => (await notifications()).map(
    ({ title, body, actions }) => ({ title, body, buttons: actions.map((action) => action.title) }))"""
COPY = "async () => (await (await caches.match('/inbox'))?.text()) ?? ''"


@pytest.fixture(scope="module")
def server(services, tmp_path_factory):
    folder = tmp_path_factory.mktemp("phone")
    with running_server(folder, DIBS_URL="https://dibs.example.com", DIBS_OUTBOUND_ALLOW="127.0.0.1") as running:
        yield running


class Phone:
    def __init__(self, page, server, path):
        self.page, self.origin = page, server.url
        with page.context.expect_event("serviceworker") as started:
            page.goto(server.url + path)
        self.worker = started.value
        eventually(lambda: self.worker.evaluate(COPY))

    def receive(self, push):
        """Hands the decrypted message to the service worker, as the browser would. Returns what it shows."""
        devtools, found = self.page.context.new_cdp_session(self.page), []
        devtools.on("ServiceWorker.workerRegistrationUpdated", lambda event: found.extend(event["registrations"]))
        devtools.send("ServiceWorker.enable")
        eventually(lambda: self.page.evaluate("1") and found)
        message = {"origin": self.origin, "registrationId": found[0]["registrationId"], "data": push.data.decode()}
        devtools.send("ServiceWorker.deliverPushMessage", message)
        return eventually(self.notifications)[0]

    def notifications(self):
        return self.worker.evaluate(SHOWN)

    def tap_notification(self, action="", reply=""):
        self.worker.evaluate(TAP, {"action": action, "reply": reply})


@pytest.fixture
def install(new_page, owner, server):
    def open_app(path="/inbox", script=""):
        page = owner.sign_in(new_page(phone=True, service_workers="allow", permissions=["notifications"]), server)
        page.add_init_script(script)
        return Phone(page, server, path)

    return open_app


def test_a_question_reaches_the_phone_and_two_taps_reach_the_agent(worker, team, agent, server, push_service, install):
    browser = push_service.browser()
    phone = install("/settings/phone", SUBSCRIBE % json.dumps(browser.subscription))
    phone.page.get_by_role("button", name="Turn on notifications").tap()
    expect(phone.page.get_by_role("button", name="Turn off")).to_be_visible()
    phone.page.get_by_role("link", name="Inbox").tap()
    expect(phone.page.get_by_text("Nothing needs you")).to_be_visible()

    lease = agent.start_task(id=team.task("Add partial refunds"))["leaseToken"]
    arguments = {"leaseToken": lease, "question": QUESTION, "options": ["Yes", "No"], "waitSeconds": 50}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "request_input", "arguments": arguments}
    headers = agent.headers | {"Accept": "application/json, text/event-stream"}
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(requests.post, f"{server.url}/api/mcp", json=call, headers=headers)
        push = browser.next()
        assert f"k={phone.page.evaluate('localStorage.key0')}" in push.headers["Authorization"]
        assert QUESTION in phone.receive(push)["body"]

        phone.tap_notification()
        expect(phone.page).to_have_url(re.compile(f"/inbox/{team.inbox()[0]['id']}"))
        assert not waiting.done()
        phone.page.get_by_role("button", name="No", exact=True).tap()
        heard = json.loads(waiting.result(20).json()["result"]["content"][0]["text"])
    assert (heard["answered"], heard["answer"], heard["by"]) == (True, "No", "Owner")


def test_a_notifications_buttons_answer_and_never_hide_a_failure(team, owner, agent, push_service, install):
    browser, phone = push_service.browser().subscribe(owner), install()

    def asked(*options):
        lease, question = ask(team, agent, options=options)
        deliver_all(team)
        return lease, question, phone.receive(browser.next())["buttons"]

    lease, _, buttons = asked("Yes", "No")
    assert buttons == ["Yes", "No"]
    phone.tap_notification("1")
    assert agent.report_progress(leaseToken=lease)["answers"][0]["answer"] == "No"
    assert phone.notifications() == []

    _, question, buttons = asked("One", "Two", "Three")
    assert buttons == []
    owner.resolve_item(itemId=question, answer="Two")
    eventually(lambda: not phone.notifications())

    phone.page.goto("about:blank")
    _, question, buttons = asked()
    assert buttons == ["Reply"]
    team.person("Reviewer").resolve_item(itemId=question, answer="Euros")
    phone.tap_notification("reply", "Pounds")
    (unsent,) = phone.notifications()
    assert (unsent["title"], unsent["body"]) == ("Your answer was not sent", "Reviewer settled it first.\n“Pounds”")


def test_offline_the_last_inbox_is_marked_old_and_a_typed_answer_is_kept(team, agent, install, accessible, shots):
    hand_in(team, agent)
    lease, question = ask(team, agent)
    page = install().page
    page.context.set_offline(True)
    page.goto(f"{page.url}/{question}")
    expect(page.get_by_text("Last updated")).to_be_visible()
    page.get_by_label("Your answer").fill("Only above $1,000.")
    page.get_by_label("Send answer").tap()
    expect(page.locator(".toast")).to_contain_text("not sent")
    page.reload()
    expect(page.get_by_label("Your answer")).to_have_value("Only above $1,000.")
    accessible(page)
    shots(page, "inbox-offline")
    page.get_by_role("link", name="Settled").tap()
    expect(page.get_by_role("heading")).to_have_text("Dibs can’t be reached")
    page.get_by_role("link", name="Open the Inbox").tap()

    page.context.set_offline(False)
    expect(page.get_by_text("Last updated")).to_be_hidden()
    assert len(team.inbox()) == 2
    page.get_by_label("Next item").filter(visible=True).tap()
    page.get_by_label("Send answer").tap()
    expect(page.get_by_text("Answered the question")).to_be_visible()
    assert agent.report_progress(leaseToken=lease)["answers"][0]["answer"] == "Only above $1,000."


@pytest.mark.parametrize("where", ["here", "elsewhere"])
def test_signing_out_clears_the_offline_copy(team, owner, agent, install, where):
    ask(team, agent)
    page = install().page
    assert QUESTION in page.evaluate(COPY)
    if where == "here":
        page.get_by_role("button", name="More").tap()
        page.locator("#account-menu summary").tap()
        page.get_by_role("button", name="Sign out").tap()
    else:
        devices.sign_out(owner.person_id, devices.visit_of(owner.secret).device_id)
        page.reload()
    expect(page).to_have_url(re.compile("/sign-in"))
    eventually(lambda: not page.evaluate(COPY))


def test_the_icon_has_a_badge_and_a_shortcut_that_captures_a_task(team, owner, agent, install):
    page = install("/inbox#new-task", "navigator.setAppBadge = async (count) => (window.badge = count)").page
    page.get_by_label("Title").fill("Buy more chain oil")
    page.get_by_role("button", name="Add task").tap()
    expect(page.locator("#new-task")).to_be_hidden()
    assert owner.fetch(id="T-1")["title"] == "Buy more chain oil"
    ask(team, agent)
    eventually(lambda: page.evaluate("window.badge") == 1)


def test_a_test_notification_reports_what_the_push_service_said(push_service, install, accessible, shots):
    browser = push_service.browser()
    page = install("/settings/phone", SUBSCRIBE % json.dumps(browser.subscription)).page
    shots(page, "phone-off")
    page.get_by_role("button", name="Turn on notifications").tap()
    browser.answer(403, "BadJwtToken")
    page.get_by_role("button", name="Send a test notification").tap()
    expect(page.locator("#tested")).to_contain_text(re.compile("403.*BadJwtToken"))
    assert browser.next().payload["kind"] == "test"
    accessible(page)
    shots(page, "phone-tested")
    page.get_by_role("button", name="Turn off").tap()
    expect(page.get_by_role("button", name="Turn on notifications")).to_be_visible()
    expect(page.locator("#devices")).to_have_count(0)
    eventually(lambda: page.evaluate("PushManager.prototype.getSubscription()") is None)


def test_a_phone_is_paired_with_a_typed_code(owner, server, new_page, accessible, shots):
    desk = owner.sign_in(new_page(), server)
    desk.goto(f"{server.url}/settings/phone")
    expect(desk.locator("#reach")).to_contain_text("Phones use https://dibs.example.com")
    desk.get_by_role("button", name="Show a pairing code").click()
    code = desk.locator(".pairing-code").inner_text()
    accessible(desk)
    shots(desk, "phone-code")

    safari = new_page(phone=True)
    safari.add_init_script("navigator.standalone = false")
    safari.goto(f"{server.url}/pair?code={code}")
    expect(safari.get_by_text("Add to Home Screen")).to_be_visible()
    accessible(safari)
    shots(safari, "pair-ios")

    app = new_page(phone=True, user_agent="Mozilla/5.0 (iPhone) AppleWebKit/605.1.15 Mobile/15E148")
    app.goto(f"{server.url}/inbox")
    app.get_by_role("link", name="Have a pairing code?").tap()
    app.get_by_label("Pairing code").fill(code.lower().replace("-", " "))
    shots(app, "pair")
    app.get_by_role("button", name="Sign in").tap()
    expect(app.get_by_text(f"Signed in as {owner.email}")).to_be_visible()
    expect(desk.locator("#paired")).to_contain_text("Safari on iPhone is signed in")
    app.goto(server.url)
    expect(app).to_have_url(re.compile(r"/w/workshop-\d+/inbox$"))

    safari.get_by_role("button", name="Sign in").tap()
    expect(safari.get_by_text("wrong, used or expired")).to_be_visible()


def test_a_notification_from_another_workspace_is_answered_and_opened(team, owner, server):
    other = Team("Garage")
    with change(other.dibs) as c:
        add_member(c, person_by_email(c, owner.email, "Owner"), "member")
    (_, first), (_, second) = ask(other, other.agent()), ask(other, other.agent(), "Which colour?")
    stranger = Team()
    _, not_theirs = ask(stranger, stranger.agent())
    phone = requests.Session()
    phone.cookies.update(owner.cookies(server.url))
    phone.headers["X-CSRFToken"] = phone.get(f"{server.url}/sw/token").json()["token"]

    def answer(workspace, item):
        return phone.post(f"{server.url}/sw/answer", {"workspace": workspace.id, "itemId": item, "answer": "No"})

    assert answer(other, first).json()["count"] == 1
    assert [answer(workspace, not_theirs).status_code for workspace in (stranger, team)] == [404, 404]
    assert "Which colour?" not in phone.get(f"{server.url}/inbox").text
    assert phone.get(f"{server.url}/inbox/{not_theirs}?workspace={stranger.id}").status_code == 404
    assert "Which colour?" in phone.get(f"{server.url}/inbox/{second}?workspace={other.id}").text


def test_the_manifest_opens_on_the_inbox_and_its_icons_are_as_it_says(server):
    manifest = requests.get(f"{server.url}/manifest.webmanifest").json()
    assert (manifest["start_url"], manifest["display"]) == ("/inbox", "standalone")
    assert {icon["purpose"] for icon in manifest["icons"]} == {"any", "maskable"}
    for icon in manifest["icons"]:
        width, height = struct.unpack(">II", requests.get(server.url + icon["src"]).content[16:24])
        assert icon["sizes"] == f"{width}x{height}"
