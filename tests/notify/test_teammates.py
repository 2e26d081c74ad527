from datetime import UTC, datetime

import pytest

from app.tasks.rules.mentions import mentioned
from tests.accounts.visiting import Visitor
from tests.steps import review
from tests.team import Team
from tests.transfer.moving import exported, imported
from tests.worker import deliver_all

NAMES = {"ada": "Ada Lovelace", "al": "Ada Li", "bo": "Bo", "zoe": "Zoë O'Neil"}


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("@Ada Lovelace, look", {"ada"}),
        ("(@ada li) and @BO.", {"al", "bo"}),
        ("Ask @zoe\u0308's view", {"zoe"}),
        ("@Ada is two people", set()),
        ("bo@bo.example, @bob, @bo/tools, @bo-bot, https://example.com/@bo", set()),
        ("`@bo` and\n```\n@bo\n```", set()),
    ],
)
def test_a_mention_is_a_whole_name_or_a_first_name_that_is_one_persons(text, people):
    assert mentioned(text, NAMES) == people


@pytest.fixture
def bob(team):
    return team.person("Bob Stone")


@pytest.fixture
def pushed(team, bob, push_service, clock):
    """The titles that reach Bob's phone in the next so many minutes."""
    clock.set(datetime(2035, 1, 1, 12, 5, tzinfo=UTC))
    phone = push_service.browser().subscribe(bob)

    def within(minutes=0.5):
        deliver_all(team)
        clock.advance(minutes=minutes)
        deliver_all(team)
        return [push["title"] for push in phone.drain()]

    return within


def test_a_mention_an_assignment_and_a_comment_each_push_once_and_take_no_place(team, owner, bob, pushed):
    task = team.task()
    owner.add_comment(id=task, body="@Bob what do you think?")
    assert pushed() == ["Owner mentioned you on T-1"]
    owner.update_task(id=task, assignee="Bob Stone")
    assert pushed() == ["Owner assigned T-1 to you"]
    owner.add_comment(id=task, body="By Friday.")
    assert pushed() == ["Owner commented on T-1"]
    owner.add_comment(id=task, body="Thanks, @bob stone.")
    assert pushed() == ["Owner mentioned you on T-1"]
    assert not team.inbox()


def test_a_description_tells_only_those_whom_it_newly_mentions(team, owner, pushed):
    task = team.task(description="With @Bob.")
    assert pushed() == ["Owner mentioned you on T-1"]
    owner.update_task(id=task, description="With @Bob, soon.")
    assert not pushed()


def test_nobody_is_told_of_what_they_did_themselves(bob, pushed):
    bob.create_task(title="Mine", assignee="me", description="@Bob")
    bob.add_comment(id="T-1", body="Note to @Bob")
    assert not pushed()


def test_the_creator_of_a_task_with_no_person_assigned_hears_people_but_not_agents(owner, agent, bob, pushed):
    bob.create_task(title="Mine")
    agent.add_comment(id="T-1", body="Looking.")
    owner.add_comment(id="T-1", body="Why?")
    assert pushed() == ["Owner commented on T-1"]


def test_they_follow_choices_and_quiet_hours(team, owner, bob, pushed):
    bob.set_notifications(assignment="off", quietFrom="12:00", quietUntil="14:00")
    owner.add_comment(id=team.task(assignee="Bob Stone"), body="Yours.")
    owner.add_comment(id=team.task(), body="@Bob too.")
    assert not pushed(100)
    assert pushed(20) == ["1 mention and 1 comment"]


def test_agents_cannot_flood_a_phone_or_hold_up_what_people_say(team, owner, agent, rival, pushed):
    tasks, titles = [team.task() for _ in range(5)], []
    for count in range(20):
        (agent, rival)[count % 2].add_comment(id=tasks[count % 5], body="@Bob look")
        titles += pushed(1)
    assert len(titles) == 3
    assert pushed(40) == ["17 mentions"]
    agent.bulk_create_tasks(tasks=[{"title": "Yours", "assignee": "Bob Stone"}] * 40)
    assert not pushed()
    owner.add_comment(id="T-1", body="@Bob, a person here")
    # Of the 30 that are kept in an hour, 19 are the mentions above.
    assert pushed() == ["1 mention and 11 assignments"]


def test_mail_follows_unless_the_person_has_replied(team, owner, bob, mailbox, clock):
    answered, unanswered = team.task(), team.task("Pricing")
    for task in (answered, unanswered):
        owner.add_comment(id=task, body="@Bob can you look?")
    deliver_all(team)
    bob.update_task(id=answered, priority="high")
    clock.advance(minutes=25)
    deliver_all(team)
    (mail,) = mailbox.drain()
    assert (mail.recipients, mail["Subject"]) == ([bob.email], "[Workshop] Owner mentioned you on T-2")


def test_a_projects_items_go_to_its_reviewer_and_are_under_their_mine(team, owner, agent, bob, browser, pushed):
    owner.create_project(name="Billing", reviewer="Bob Stone")
    _, bobs = review(team, agent, {"projectId": "Billing", "title": "Invoices"})
    assert pushed() == ["Review T-1: Invoices"]
    assert not browser.drain()
    _, owners = review(team, agent, {"title": "Footer"})
    assert [[item["id"] for item in who.list_inbox(mine=True)["items"]] for who in (bob, owner)] == [[bobs], [owners]]
    page = Visitor(bob).get("/inbox?show=mine").text
    assert ("Invoices" in page, "Footer" in page) == (True, False)
    owner.remove_person(id=bob.member_id)
    assert len(owner.list_inbox(mine=True)["items"]) == 2
    assert "reviewerId" not in owner.list_projects()["projects"][0]


def test_only_a_person_names_a_reviewer_who_must_be_able_to_review(team, owner, agent, bob):
    team.person("Vi", "viewer")
    owner.create_project(name="Billing", reviewer="Bob Stone")
    assert agent.refused.create_project(name="Other", reviewer="Owner")["code"] == "forbidden"
    for edit in ({"reviewer": "Owner"}, {"clear": ["reviewer"]}):
        assert agent.refused.update_project(projectId="Billing", **edit)["code"] == "forbidden"
    for name in ("Vi", agent.name, "Nobody"):
        assert owner.refused.update_project(projectId="Billing", reviewer=name)["field"] == "reviewer"


def test_a_reviewer_goes_through_export_and_import(team, owner):
    owner.create_project(name="Billing", reviewer="me")
    document, other = exported(owner), Team()
    next(person for person in document["people"] if person["id"] == owner.member_id)["email"] = other.owner.email
    imported(other.owner, document)
    assert other.owner.list_projects()["projects"][0]["reviewerId"] == other.owner.member_id
