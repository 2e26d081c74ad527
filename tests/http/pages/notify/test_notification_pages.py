import pytest
import requests
from playwright.sync_api import expect

from app.accounts.workspaces import add_member, person_by_email
from app.change import change
from app.notify.mail.reminders import unsubscribe_token
from tests.gunicorn import running_server
from tests.http.pages.pages import agree
from tests.team import Team


@pytest.fixture
def mailing_server(mailbox, tmp_path):
    with running_server(tmp_path, DIBS_SMTP_URL=mailbox.url, DIBS_OUTBOUND_ALLOW="127.0.0.1") as running:
        yield running


@pytest.fixture
def page(new_page):
    return new_page()


def test_a_person_chooses_what_they_get(server, owner, page, accessible, shots):
    owner.sign_in(page, server).goto(f"{server.url}/settings/notifications")
    expect(page.get_by_text("Mail is off on this server")).to_be_visible()
    page.get_by_label("Reviews").select_option("From all agents")
    page.get_by_label("Email").uncheck()
    page.get_by_label("Keep quiet hours").check()
    page.get_by_label("Your time zone").select_option("Europe/Paris")
    page.get_by_label("Until").fill("22:00")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Quiet hours need a start and a different end.")).to_be_visible()
    page.get_by_label("Until").fill("06:30")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(page.get_by_label("Until")).to_have_value("06:30")
    assert owner.get_notifications() == {
        "ok": True,
        "question": "mine",
        "review": "all",
        "stuck": "mine",
        "alert": "mine",
        "expired": "mine",
        "mention": "mine",
        "assignment": "mine",
        "comment": "mine",
        "morning": "off",
        "morningAt": "08:00",
        "push": True,
        "mail": False,
        "quiet": True,
        "quietFrom": "22:00",
        "quietUntil": "06:30",
        "timeZone": "Europe/Paris",
    }
    accessible(page)
    shots(page, "notifications")


def test_an_owner_tests_mail_and_a_webhook(worker, mailing_server, mailbox, owner, endpoint, page, accessible, shots):
    owner.sign_in(page, mailing_server).goto(f"{mailing_server.url}/settings/notifications")
    mailbox.refusals.append("550 Sender not verified")
    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_text("550 Sender not verified")).to_be_visible()
    page.get_by_role("button", name="Send a test").click()
    assert mailbox.next().recipients == [owner.email]

    page.get_by_role("link", name="Webhooks").click()
    shots(page, "webhooks-empty")
    page.get_by_role("button", name="Add a webhook").click()
    page.get_by_label("Address").fill("http://127.0.0.2/hook")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("is a private address")).to_be_visible()
    page.get_by_label("Address").fill(endpoint.url + "/hook")
    page.get_by_label("Format").select_option("ntfy")
    page.get_by_label("A run expires").uncheck()
    accessible(page)
    shots(page, "webhooks-add")
    page.get_by_role("button", name="Add", exact=True).click()

    endpoint.answer("/hook", 403, "<b>No such topic</b>")
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator("#log")).to_contain_text("answered 403: <b>No such topic</b>")
    shots(page, "webhook")
    page.get_by_role("button", name="Send again").click()
    expect(page.locator("#log")).to_contain_text("Delivered")
    assert endpoint.next("/hook").query["title"] == "Dibs can reach you"

    page.get_by_text("Only some of history").click()
    page.get_by_label("Commented").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#paused")).to_contain_text("Owner paused it.")
    page.get_by_text("Show the secret").click()
    accessible(page)
    shots(page, "webhook-open")
    assert owner.list_webhooks()["webhooks"][0]["events"][-2:] == ["inbox.returned", "history.commented"]

    page.get_by_role("link", name="Webhooks").click()
    shots(page, "webhooks")
    page.get_by_role("link", name="127.0.0.1/hook", exact=True).click()
    page.get_by_role("button", name="Remove").click()
    agree(page)
    expect(page.get_by_text("Get a buzz in Slack or ntfy")).to_be_visible()


def test_others_are_told_why_a_page_is_not_for_them(server, team, owner):
    hook = owner.create_webhook(url="https://example.com/password")["webhook"]
    owner.update_webhook(webhookId=hook["id"], paused=True)

    def get(who, path):
        return requests.get(f"{server.url}/settings/{path}", cookies=who.cookies(server.url))

    member = team.person()
    assert "Only owners see webhooks" in get(member, "webhooks").text
    assert get(member, f"webhooks/{hook['id']}").status_code == 403
    assert "Viewers are not notified" in get(team.person("Viewer", "viewer"), "notifications").text


def test_unsubscribing_needs_no_sign_in_but_needs_a_post(server, team, owner, page, accessible, shots):
    page.goto(f"{server.url}/unsubscribe/{unsubscribe_token(owner.member_id)}")
    accessible(page)
    shots(page, "unsubscribe")
    assert owner.get_notifications()["mail"]
    page.get_by_role("button", name="Unsubscribe").click()
    expect(page.get_by_role("heading")).to_have_text("You are unsubscribed")
    assert not owner.get_notifications()["mail"]

    member, one_click = team.person(), {"List-Unsubscribe": "One-Click"}
    for token, status, mail in (
        (f"{member.member_id}.é%00", 404, True),
        (unsubscribe_token(member.member_id), 200, False),
    ):
        assert requests.post(f"{server.url}/unsubscribe/{token}", one_click).status_code == status
        assert member.get_notifications()["mail"] is mail


def test_a_link_opens_its_task_in_its_own_workspace(server, team, owner):
    other, foreign = Team("Other"), Team("Foreign")
    with change(other.dibs) as c:
        add_member(c, person_by_email(c, owner.email, "Owner"), "member")
    for each, title in ((team, "Here"), (other, "Over there")):
        each.task(title)
    opened = requests.get(f"{server.url}/tasks/T-1?workspace={other.id}", cookies=owner.cookies(server.url))
    assert (opened.url, "Over there" in opened.text) == (f"{server.url}/w/{other.id}/tasks/T-1", True)
    for stranger in (foreign.id, 10**30):
        assert (
            requests.get(f"{server.url}/tasks/T-1?workspace={stranger}", cookies=owner.cookies(server.url)).status_code
            == 404
        )
