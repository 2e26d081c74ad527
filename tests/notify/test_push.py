import json
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.accounts import devices
from app.claims.rules.deadlines import catch_up
from app.core.refusals import Refusal
from app.db.sql import transaction
from app.notify.account_alerts import raise_alert
from app.notify.preferences import Recipient
from app.notify.push import subscriptions
from tests.accounts.visiting import Visitor
from tests.worker import deliver_all
from workers.jobs import deliver


def titles(browser):
    return [payload["title"] for payload in browser.drain()]


def test_a_question_is_pushed_with_its_link_and_options(team, browser, ask):
    item = ask(options=["Postgres", "SQLite"])
    deliver_all(team)
    push = browser.next()
    assert push.payload == {
        "kind": "question",
        "title": "Claude Code asks about T-1",
        "body": "Which database?",
        "url": f"/w/{team.id}/inbox/{item}",
        "tag": item,
        "itemId": item,
        "taskId": "T-1",
        "options": ["Postgres", "SQLite"],
        "workspace": team.id,
        "count": 1,
        "web_push": 8030,
        "app_badge": 1,
        "notification": {
            "title": "Claude Code asks about T-1",
            "body": "Which database?",
            "navigate": f"http://localhost:7420/w/{team.id}/inbox/{item}",
            "tag": item,
            "app_badge": 1,
        },
    }
    assert (push.headers["TTL"], push.headers["Urgency"], push.headers["Topic"]) == ("86400", "high", None)
    assert not team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s")


@pytest.mark.parametrize(
    ("url", "contact"),
    [(None, "example.com"), ("https://box.local", "example.com"), ("https://dibs.example.org", "dibs.example.org")],
)
def test_the_token_never_names_a_local_contact(owner, browser, configure, url, contact):
    configure(url=url)
    subscriptions.send_test(owner.person_id)
    assert browser.next().claims["sub"] == f"mailto:dibs@{contact}"


def test_the_token_is_reused(owner, browser):
    for _ in range(3):
        subscriptions.send_test(owner.person_id)
    assert len({browser.next().headers["Authorization"] for _ in range(3)}) < 3  # An hour may turn once.


def test_a_long_question_goes_whole_and_no_option_is_cut(team, browser, ask):
    options = [f"{n}" + "😀" * 99 for n in range(10)]
    ask("é" * 500, options=options)
    deliver_all(team)
    payload = browser.next().payload
    assert payload["body"] == "é" * 500
    assert payload["moreOptions"]
    assert payload["options"] == options[: len(payload["options"])] != []


@pytest.mark.parametrize("questions", [1, 5])
def test_the_longest_push_fits_firefox_on_android(team, browser, ask, questions):
    agent = team.agent("😀" * 100)
    for _ in range(questions):
        ask("😀" * 500, options=["Yes", "No"], by=agent)
    deliver_all(team)
    assert len(browser.endpoint.next(browser.path).body) <= 2900


def test_it_goes_to_the_agents_person_and_to_those_who_ask(team, push_service, browser, ask):
    member, curious, other = team.person("Member"), team.person("Curious"), team.person("Other")
    theirs = {who.name: push_service.browser().subscribe(who) for who in (member, curious, other)}
    curious.set_notifications(question="all")
    other.set_notifications(review="all")
    ask(by=team.agent("Codex", of=member))
    deliver_all(team)
    assert {name: len(each.drain()) for name, each in theirs.items()} == {"Member": 1, "Curious": 1, "Other": 0}
    assert not browser.drain()


def test_owners_hear_of_what_a_departed_persons_agent_raised(team, push_service, browser, ask):
    member = team.person()
    theirs = push_service.browser().subscribe(member)
    ask(by=team.agent("Codex", of=member))
    with transaction() as sql:
        sql.defer("UPDATE actors SET removed_at = dibs_now() WHERE member_id = %(id)s", id=member.member_id)
    deliver_all(team)
    assert (titles(browser), titles(theirs)) == (["Codex asks about T-1"], [])


@pytest.mark.parametrize("choice", [{"push": False}, {"question": "off"}])
def test_a_person_can_opt_out(team, owner, browser, ask, choice):
    owner.set_notifications(**choice)
    ask()
    deliver_all(team)
    assert not browser.drain()


def test_a_review_says_that_a_check_failed(team, agent, browser):
    run = agent.start_task(id=team.task("Ship", verification=[{"type": "string_check", "contains": "tested"}]))
    agent.complete_task(leaseToken=run["leaseToken"], outcome="Shipped.")
    deliver_all(team)
    payload = browser.next().payload
    assert (payload["title"], payload["body"]) == ("Review T-1: Ship", "A check failed. Shipped.")


def test_expired_runs_are_told_of_and_the_third_only_as_stuck(team, agent, browser, clock):
    task = team.task("Flaky")
    for _ in range(3):
        agent.start_task(id=task)
        clock.advance(minutes=21)
        catch_up(team.id)
        deliver_all(team)
    assert titles(browser) == ["Claude Code went silent on T-1"] * 2 + ["T-1 is stuck: Flaky"]


def test_a_snoozed_item_returns_to_its_person_and_to_whoever_snoozed_it(team, push_service, browser, ask, clock):
    member = team.person()
    theirs = push_service.browser().subscribe(member)
    item = ask()
    member.resolve_item(itemId=item, verdict="later")
    deliver_all(team)
    assert not browser.drain()
    clock.advance(hours=4, seconds=1)
    catch_up(team.id)
    deliver_all(team)
    assert [payload["itemId"] for payload in browser.drain() + theirs.drain()] == [item, item]


def test_a_burst_becomes_one_summary_of_what_still_waits(team, owner, browser, ask, clock, monkeypatch):
    monkeypatch.setattr("app.notify.push.channel.BURST", timedelta(minutes=10))  # However slow the machine is.
    for _ in range(3):
        ask()
        deliver_all(team)
    later = [ask(f"Question {n}?") for n in range(7)]
    deliver_all(team)
    assert [payload["kind"] for payload in browser.drain()] == ["question"] * 3
    owner.resolve_item(itemId=later[0], answer="Yes")
    clock.advance(minutes=10)
    deliver_all(team)
    (summary,) = browser.drain()
    assert (summary["kind"], summary["title"], summary["count"]) == ("summary", "6 questions", 9)
    assert summary["body"].endswith("and 2 more")


def test_three_questions_in_a_row_go_at_once_and_a_fourth_follows_as_itself(team, browser, ask, clock, monkeypatch):
    monkeypatch.setattr("app.notify.push.channel.BURST", timedelta(minutes=10))
    for _ in range(3):
        item = ask()
        deliver_all(team)
        assert [payload["itemId"] for payload in browser.drain()] == [item]
    fourth = ask(options=["Yes", "No"])
    deliver_all(team)
    assert not browser.drain()
    clock.advance(minutes=10)
    deliver_all(team)
    (held,) = browser.drain()
    assert (held["itemId"], held["options"]) == (fourth, ["Yes", "No"])


def test_a_viewer_is_told_to_expect_no_pushes_and_tests_are_throttled(team):
    visitor = Visitor(team.person(role="viewer"))
    assert "sends you no notifications" in visitor.get("/settings/phone").text
    form = {"do": "test", "csrf_token": visitor.csrf()}
    assert [visitor.post("/settings/phone", **form).status_code for _ in range(21)] == [200] * 20 + [429]


def test_the_next_question_in_a_conversation_is_not_held(team, owner, browser, ask):
    for _ in range(5):
        item = ask()
        deliver_all(team)
        assert [payload["itemId"] for payload in browser.drain()] == [item]
        owner.resolve_item(itemId=item, answer="Yes")


def test_quiet_hours_hold_pushes_until_morning_in_the_persons_zone(team, owner, browser, ask, clock):
    zone = ZoneInfo("Asia/Kolkata")
    night = datetime.combine(clock.now.date() + timedelta(days=2), time(23, 30), zone)
    clock.set(night)
    owner.set_notifications(quietFrom="22:00", quietUntil="07:00", timeZone="asia/kolkata")
    ask()
    ask()
    clock.advance(hours=7, minutes=25)
    deliver_all(team)
    assert not browser.drain()
    clock.advance(minutes=6)
    deliver_all(team)
    assert titles(browser) == ["2 questions"]


def test_ending_quiet_hours_releases_what_they_held(team, owner, browser, ask, clock):
    start, end = (f"{clock.now + timedelta(hours=hours):%H:%M}" for hours in (-1, 1))
    owner.set_notifications(quietFrom=start, quietUntil=end)
    ask()
    deliver_all(team)
    assert not browser.drain()
    owner.set_notifications(quiet=False)
    deliver_all(team)
    assert len(browser.drain()) == 1


@given(
    change=st.sampled_from([datetime(2027, 3, 14, 6, tzinfo=UTC), datetime(2027, 11, 7, 5, tzinfo=UTC)]),
    offset=st.integers(-1500, 1500),
    ends=st.lists(st.builds(time, st.integers(0, 23), st.sampled_from([0, 30])), min_size=2, max_size=2, unique=True),
)
def test_quiet_hours_end_in_the_future_and_within_a_day_across_clock_changes(change, offset, ends):
    def at(now):
        return Recipient("", "", "", 0, "", "America/St_Johns", "", now, quiet_from=ends[0], quiet_until=ends[1])

    now = change + timedelta(minutes=offset)
    if until := at(now).quiet_ends():
        assert now < until <= now + timedelta(hours=25)
        shown = until.astimezone(ZoneInfo("America/St_Johns")).time()
        assert shown == ends[1] or (ends[1].hour, shown.hour) == (2, 3)  # That night has no two o'clock.


@pytest.mark.parametrize(
    ("choice", "field"),
    [
        ({"quietFrom": "22:00"}, "quietUntil"),
        ({"quiet": True}, "quietFrom"),
        ({"quietFrom": "22:00", "quietUntil": "22:00"}, "quietUntil"),
        ({"quietFrom": "25:00", "quietUntil": "07:00"}, "quietFrom"),
        ({"timeZone": "../etc"}, "timeZone"),
    ],
)
def test_bad_choices_name_their_field(owner, choice, field):
    assert owner.refused.set_notifications(**choice)["field"] == field


def test_an_agent_cannot_silence_its_person(agent):
    assert agent.refused.set_notifications(push=False)["code"] == "forbidden"


@pytest.mark.parametrize("status", [404, 410])
def test_a_gone_subscription_is_removed(team, owner, browser, ask, status):
    browser.answer(status)
    ask()
    deliver_all(team)
    assert subscriptions.of_person(owner.person_id) == []


def test_a_person_is_told_once_when_their_last_device_has_gone(team, owner, push_service, browser, mailbox):
    del owner.secret  # They sign in on a second device.
    other = push_service.browser().subscribe(owner)
    letters = []
    for ending in (browser, other, other):
        ending.answer(410)
        subscriptions.send_test(owner.person_id)
        with transaction() as sql:
            waiting = sql.values(
                str, "SELECT id FROM outbox WHERE kind = 'mail' AND payload->>'to' = %(to)s", to=owner.email
            )
        for row_id in waiting:
            deliver(row_id)
        letters.append([each["Subject"] for each in mailbox.drain()])
    assert letters == [[], ["Dibs can no longer notify your devices"], []]
    assert [check["ok"] for check in owner.get_status()["checks"] if check["name"] == "push"] == [False]
    other.subscribe(owner)
    assert [check["ok"] for check in owner.get_status()["checks"] if check["name"] == "push"] == [True]


@pytest.mark.parametrize("status", [429, 406])
def test_a_busy_service_is_tried_again_when_it_says(team, owner, browser, ask, clock, status):
    browser.answer(status, Retry_After="300")
    browser.answer(503)
    ask()
    tries = []
    for seconds in (0, 200, 101, 11, 86_400):
        clock.advance(seconds=seconds)
        deliver_all(team)
        tries.append(len(browser.drain()))
    assert tries == [1, 0, 1, 1, 0]
    assert subscriptions.of_person(owner.person_id)[0].problem is None


def test_a_refusal_is_not_retried_and_shows_in_the_status(team, owner, browser, ask):
    browser.answer(403, '{"reason":"BadJwtToken"}')
    ask()
    deliver_all(team)
    assert not team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s")
    (check,) = [check for check in owner.get_status()["checks"] if check["name"] == "push"]
    assert not check["ok"]
    assert "BadJwtToken" in check["message"]


def test_a_test_reports_what_the_service_said(owner, browser):
    browser.answer(403, "Bad\x00token\n")
    outcomes = subscriptions.send_test(owner.person_id) + subscriptions.send_test(owner.person_id)
    assert [(each.ok, each.detail) for each in outcomes] == [
        (False, "127.0.0.1 answered 403: Bad token"),
        (True, "127.0.0.1 answered 201."),
    ]


def test_signing_out_ends_the_pushes(owner, browser):
    devices.sign_out(owner.person_id, browser.device_id)
    assert subscriptions.of_person(owner.person_id) == []


def test_a_shared_browser_belongs_to_whoever_subscribed_last(team, owner, browser):
    member = team.person()
    browser.subscribe(member).subscribe(member)
    assert [len(subscriptions.of_person(who.person_id)) for who in (owner, member)] == [0, 1]


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ({"endpoint": "ftp://example.com/"}, "endpoint"),
        ({"endpoint": "http://push.example.com/"}, "endpoint"),
        ({"endpoint": "https://127.0.0.2/"}, "endpoint"),
        ({"keys": {"p256dh": "AAAA", "auth": "AAAA"}}, "keys"),
        ({"keys": {"p256dh": "é", "auth": "é"}}, "keys"),
        ({"keys": None}, "keys"),
    ],
)
def test_a_bad_subscription_is_refused(browser, fault, field):
    with pytest.raises(Refusal) as refused:
        subscriptions.subscribe(browser.device_id, browser.subscription | fault)
    assert refused.value.fields["field"] == field


def test_an_alert_about_dibs_admin_is_pushed_whatever_the_person_chose(team, owner, push_service):
    browser = push_service.browser().subscribe(owner)
    owner.set_notifications(push=False)
    raise_alert(owner.person_id, "A link was made.")
    for job in team.rows("SELECT id FROM outbox WHERE kind = 'push_alert'"):
        deliver(job.id)
    assert json.loads(browser.next().data)["body"] == "A link was made."
