import json

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from app.claims.rules.deadlines import catch_up
from app.notify.webhooks.delivery import delete_old_deliveries
from tests.team import Team
from tests.worker import deliver_all


@pytest.fixture
def add(owner, endpoint):
    return lambda path="/hook", **more: owner.create_webhook(url=endpoint.url + path, **more)["webhook"]


@pytest.fixture
def log(owner):
    return lambda hook, **more: owner.list_deliveries(webhookId=hook["id"], **more).get("deliveries", [])


def types(endpoint, path="/hook"):
    return [request.json["type"] for request in endpoint.drain(path)]


def test_the_reference_library_accepts_the_signature(team, owner, endpoint, add, ask):
    hook = add()
    item = ask("Ça va?", options=["Oui"])
    deliver_all(team)
    request = endpoint.next("/hook")
    event = Webhook(hook["secret"]).verify(request.body, dict(request.headers))
    assert event["type"] == "inbox.question"
    assert event["data"] == {
        "headline": "Claude Code asks about T-1",
        "text": "Ça va?",
        "options": ["Oui"],
        "url": f"http://localhost:7420/w/{team.id}/inbox/{item}",
        "taskId": "T-1",
        "taskTitle": "Add billing",
        "itemId": item,
        "actor": "Claude Code",
        "workspaceId": team.id,
    }
    replaced = owner.update_webhook(webhookId=hook["id"], newSecret=True)["webhook"]["secret"]
    with pytest.raises(WebhookVerificationError):
        Webhook(replaced).verify(request.body, dict(request.headers))


def test_each_webhook_gets_the_events_it_asked_for_in_order(team, owner, agent, endpoint, add, ask, clock):
    add("/inbox")
    add("/some", events="History.Started, history.answered")
    add("/all", events=["history.*"])
    item = ask()
    owner.resolve_item(itemId=item, verdict="later")
    agent.start_task(id=team.task())
    clock.advance(hours=5)
    catch_up(team.id)
    owner.resolve_item(itemId=item, answer="Postgres")
    deliver_all(team)
    assert sorted(types(endpoint, "/inbox")) == ["inbox.question", "inbox.returned", "run.expired"]
    assert types(endpoint, "/some") == ["history.started", "history.started", "history.answered"]
    numbers = [request.json["data"]["seq"] for request in endpoint.drain("/all")]
    assert numbers == list(range(numbers[0], owner.list_events()["cursor"] + 1))


def test_calls_pay_for_history_only_while_a_webhook_wants_it(team, owner, add):
    def pays():
        return team.rows("SELECT has_webhooks FROM workspaces WHERE id = %(ws)s")[0].has_webhooks

    hook = add()["id"]
    assert not pays()
    owner.update_webhook(webhookId=hook, events=["history.created"])
    assert pays()
    owner.update_webhook(webhookId=hook, paused=True)
    assert not pays()
    owner.update_webhook(webhookId=hook, paused=False)
    assert pays()
    owner.remove_webhook(webhookId=hook)
    assert not pays()


def test_in_slack_an_agents_words_stay_words(team, endpoint, add, ask):
    add(format="slack")
    item = ask("<!channel> A & B?", options=["<http://x|A>"])
    deliver_all(team)
    assert endpoint.next("/hook").json["text"] == (
        f"*<http://localhost:7420/w/{team.id}/inbox/{item}|Claude Code asks about T-1>*\n"
        "&lt;!channel&gt; A &amp; B?\n• &lt;http://x|A&gt;"
    )


def test_a_settled_item_buzzes_no_chat_but_still_reaches_a_program(team, owner, endpoint, add, log, ask):
    chats = [add(f"/{name}", format=name) for name in ("slack", "ntfy")]
    add()
    owner.resolve_item(itemId=ask(), answer="Yes")
    deliver_all(team)
    assert types(endpoint) == ["inbox.question"]
    assert (endpoint.drain("/slack"), endpoint.drain("/ntfy"), *map(log, chats)) == ([], [], [], [])


def test_ntfy_gets_a_title_a_link_and_text(team, endpoint, add, ask):
    add("/topic?auth=abc", format="ntfy")
    item = ask("Ça va? 😀", by=team.agent("Zoë & co"))
    deliver_all(team)
    request = endpoint.next("/topic")
    assert request.body.decode() == "Ça va? 😀"
    assert request.query == {
        "auth": "abc",
        "title": "Zoë & co asks about T-1",
        "click": f"http://localhost:7420/w/{team.id}/inbox/{item}",
        "priority": "high",
    }


def test_a_failure_is_retried_under_the_same_id_and_logged(team, endpoint, add, log, ask, clock):
    hook = add()
    endpoint.answer("/hook", 500, "Oops")
    endpoint.answer("/hook", 302, Location="/elsewhere")
    ask()
    deliver_all(team)
    assert [(each["state"], each["detail"]) for each in log(hook)] == [("pending", "127.0.0.1 answered 500: Oops")]
    for _ in range(3):
        clock.advance(minutes=1)
        deliver_all(team)
    (delivery,) = log(hook)
    assert (delivery["state"], delivery["attempts"]) == ("delivered", 3)
    assert [request.headers["webhook-id"] for request in endpoint.drain("/hook")] == [delivery["id"]] * 3
    assert not endpoint.drain("/elsewhere")


def test_a_webhook_that_stays_dead_is_paused_and_its_owner_told(team, owner, endpoint, add, log, ask, clock, mailbox):
    hook = add(events=["inbox.question"])
    endpoint.page("/hook", status=503)
    owner.resolve_item(itemId=ask(), answer="Yes")
    for _ in range(10):
        deliver_all(team)
        clock.advance(hours=16)
    assert [(each["state"], each["attempts"]) for each in log(hook)] == [("failed", 9)]
    assert "about a day" in owner.list_webhooks()["webhooks"][0]["paused"]
    assert [each["Subject"] for each in mailbox.drain()] == ["[Workshop] A webhook was paused"]

    endpoint.page("/hook")
    again = {"webhookId": hook["id"], "deliveryId": log(hook)[0]["id"]}
    assert "paused" in owner.refused.retry_delivery(**again)["message"]
    owner.update_webhook(webhookId=hook["id"], paused=False)
    owner.retry_delivery(**again)
    deliver_all(team)
    assert log(hook)[0]["state"] == "delivered"


def test_a_backlog_behind_a_dead_webhook_cannot_grow_for_ever(team, owner, endpoint, add, clock, monkeypatch):
    monkeypatch.setattr("app.notify.webhooks.delivery.BACKLOG", 2)
    add(events=["history.created"])
    endpoint.page("/hook", status=503)
    owner.bulk_create_tasks(tasks=[{"title": "A task"}] * 3)
    deliver_all(team)
    clock.advance(hours=25)
    deliver_all(team)
    assert "about a day" in owner.list_webhooks()["webhooks"][0]["paused"]
    assert not team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s")


def test_gone_pauses_at_once(team, owner, endpoint, add, ask):
    add()
    endpoint.page("/hook", status=410)
    ask()
    ask()
    deliver_all(team)
    assert len(endpoint.drain("/hook")) == 1
    assert "410" in owner.list_webhooks()["webhooks"][0]["paused"]


def test_a_test_is_sent_once(team, owner, endpoint, add, log):
    hook = add()
    endpoint.page("/hook", status=404)
    owner.test_webhook(webhookId=hook["id"])
    deliver_all(team)
    assert (types(endpoint), log(hook)[0]["state"]) == (["webhook.test"], "failed")


def test_the_log_is_paged_and_forgotten_in_time(team, owner, add, log, clock):
    hook = add(events=["history.created"])
    owner.bulk_create_tasks(tasks=[{"title": f"Task {n}"} for n in range(5)])
    deliver_all(team)
    first = owner.list_deliveries(webhookId=hook["id"], limit=3)
    whole = first["deliveries"] + log(hook, cursor=first["nextCursor"])
    assert [each["headline"] for each in whole] == [f"Created: T-{n + 1} Task {n}" for n in (4, 3, 2, 1, 0)]
    clock.advance(days=15)
    delete_old_deliveries()
    assert log(hook) == []


def test_only_this_workspaces_owners_see_addresses_and_secrets(team, owner, agent, add):
    hook = add("/hook/password")
    for caller, code in ((agent, "forbidden"), (team.person(), "forbidden"), (Team().owner, "not_found")):
        for operation in ("get_webhook", "update_webhook", "remove_webhook", "test_webhook", "list_deliveries"):
            assert caller.attempt(operation, webhookId=hook["id"])["code"] == code
    history = json.dumps(agent.list_events(after=0))
    assert "webhook_added" in history
    assert "password" not in history
    assert hook["secret"] not in history


@pytest.mark.parametrize(
    ("given", "field", "words"),
    [
        ({"url": "example.com/hook"}, "url", "web address"),
        ({"url": "http://127.0.0.1/"}, "url", "DIBS_OUTBOUND_ALLOW"),
        ({"events": ["inbox.questions"]}, "events", "nearest is inbox.question"),
        ({"events": []}, "events", "at least 1"),
    ],
)
def test_bad_input_names_the_field_and_the_fix(owner, given, field, words):
    refusal = owner.refused.create_webhook(**{"url": "https://example.com/hook"} | given)
    assert (refusal["field"], words in refusal["message"]) == (field, True)


def test_the_format_is_told_from_well_known_hosts(owner):
    for url, expected in (("https://hooks.slack.com/services/x", "slack"), ("https://ntfy.sh/x", "ntfy")):
        hook = owner.create_webhook(url=url)["webhook"]
        owner.remove_webhook(webhookId=hook["id"])
        assert hook["format"] == expected
