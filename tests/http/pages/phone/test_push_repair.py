"""A subscription that has ended or changed is renewed when the app opens."""

import json

import pytest
from playwright.sync_api import expect

from app.notify.push import subscriptions
from tests.gunicorn import running_server
from tests.worker import eventually

# Chromium can subscribe only at its maker's push service, so it is given the stand-in's subscriptions.
PUSH_MANAGER = """{
    const unsubscribe = () => (current = null);
    let [current, next] = %s.map((json) => json && { ...json, toJSON: () => json, unsubscribe });
    PushManager.prototype.getSubscription = async () => current;
    PushManager.prototype.subscribe = async () => (current ??= next);
}"""
CHANGE_WITH_NO_DETAILS = """() => new Promise((done) =>
    dispatchEvent(Object.assign(new ExtendableEvent("pushsubscriptionchange"), { waitUntil: done })))"""


@pytest.fixture(scope="module")
def server(services, tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("repair"), 1, DIBS_OUTBOUND_ALLOW="127.0.0.1") as running:
        yield running


def endpoints(owner):
    return [each.endpoint for each in subscriptions.of_person(owner.person_id)]


@pytest.mark.parametrize("mishap", ["ended by its service", "lost by the browser", "replaced by the browser"])
def test_opening_the_app_repairs_its_subscription(owner, server, new_page, push_service, mishap):
    old, new = push_service.browser().subscribe(owner), push_service.browser()
    if mishap == "ended by its service":
        old.answer(410)
        subscriptions.send_test(owner.person_id)
    held = {"ended by its service": old.subscription, "replaced by the browser": new.subscription}.get(mishap)
    page = owner.sign_in(new_page(service_workers="allow", permissions=["notifications"]), server)
    page.add_init_script(PUSH_MANAGER % json.dumps([held, new.subscription]))
    page.goto(f"{server.url}/inbox")
    eventually(lambda: endpoints(owner) == [new.subscription["endpoint"]])


def test_a_change_that_names_no_subscription_is_repaired(owner, server, new_page, push_service):
    old, new = push_service.browser().subscribe(owner), push_service.browser()
    page = owner.sign_in(new_page(service_workers="allow", permissions=["notifications"]), server)
    page.add_init_script(PUSH_MANAGER % json.dumps([old.subscription, None]))
    with page.context.expect_event("serviceworker") as started:
        page.goto(f"{server.url}/inbox")
    page.evaluate("navigator.serviceWorker.ready")
    started.value.evaluate(f"() => {PUSH_MANAGER % json.dumps([None, new.subscription])}")
    started.value.evaluate(CHANGE_WITH_NO_DETAILS)
    assert endpoints(owner) == [new.subscription["endpoint"]]


def test_a_page_says_when_every_device_has_gone(owner, server, new_page, push_service):
    push_service.browser().subscribe(owner).answer(410)
    subscriptions.send_test(owner.person_id)
    page = owner.sign_in(new_page(), server)
    page.goto(f"{server.url}/inbox")
    expect(page.get_by_text("Notifications have stopped on all of your devices.")).to_be_visible()
