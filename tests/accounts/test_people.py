import re

import pytest

from app.change import reading
from app.inbox.rules.cap import Cap
from tests.accounts.visiting import PASSWORD, Visitor, events, new_email, path_of, shown, works
from tests.steps import at_once, start
from tests.team import Team


def invitation(inviter, **fields):
    return path_of(shown(Visitor(inviter).post("/settings/people/invitations", **fields), "link"))


def newcomer(**fields):
    return {"name": "Newcomer", "email": new_email(), "password": PASSWORD} | fields


def roles(team):
    return sorted((person["name"], person["role"]) for person in team.owner.list_people()["people"])


def cap(team):
    with reading(team.dibs) as r:
        return Cap(r).limit


def test_an_invitation_admits_one_person_in_its_role(team, owner):
    link, visitors = invitation(owner, role="viewer"), [Visitor() for _ in range(3)]
    replies = at_once(lambda visitor: visitor.post(link, **newcomer()), visitors)
    assert sorted(reply.status_code for reply in replies) == [303, 404, 404]
    assert roles(team) == [("Newcomer", "viewer"), ("Owner", "owner")]
    assert sum(visitor.signed_in for visitor in visitors) == 1


def test_an_invitation_is_no_way_into_someone_elses_account(team, owner):
    stranger, inviter = Team().owner, Visitor()
    link = invitation(owner, email=stranger.email)
    assert inviter.post(link, **newcomer(email=stranger.email.upper())).status_code == 422
    assert (inviter.signed_in, len(roles(team))) == (False, 1)
    themselves = Visitor(stranger)
    assert themselves.post(link).status_code == 303
    assert owner.email in themselves.get("/settings/people").text


def test_the_inviter_opening_their_own_link_does_not_use_it_up(team, owner):
    link = invitation(owner)
    assert "already in this workspace" in Visitor(owner).post(link).text
    assert Visitor().post(link, **newcomer()).status_code == 303


def test_an_invitation_is_mailed_when_it_can_be(team, owner, mailbox):
    link = invitation(owner, email=new_email())
    assert link in mailbox.next().get_body("plain").get_content()


def test_an_invitation_that_the_mail_server_refuses_says_so_and_shows_its_link(owner, mailbox):
    mailbox.refusals.append("550 No such user")
    page = Visitor(owner).post("/settings/people/invitations", email=new_email())
    assert ("550 No such user" in page.text, "Mailed to" in page.text) == (True, False)
    assert Visitor().get(path_of(shown(page, "link"))).status_code == 200


@pytest.mark.parametrize(
    ("copy", "same_address", "proven"), [("mailed", True, True), ("mailed", False, False), ("shown", True, False)]
)
def test_only_the_mailed_invitation_proves_its_address(team, owner, mailbox, copy, same_address, proven):
    invited = new_email()
    links = {"shown": invitation(owner, email=invited)}
    links["mailed"] = path_of(re.search(r"http\S+", mailbox.next().get_body("plain").get_content())[0])
    visitor, email = Visitor(), invited if same_address else new_email()
    assert f'action="{links[copy]}"' in visitor.get(links[copy]).text
    assert visitor.post(links[copy], **newcomer(email=email.upper())).status_code == 303
    (person,) = team.rows("SELECT email_unproven FROM people WHERE lower(email) = %(email)s", email=email)
    assert person.email_unproven is not proven


@pytest.mark.parametrize("end", ["withdrawn", "expired", "inviter demoted", "inviter removed", "made again"])
def test_an_invitation_stops_working(team, owner, clock, end):
    inviter, email = team.person("Second", "owner"), new_email()
    link = invitation(inviter, email=email)
    (row,) = team.rows("SELECT id FROM invitations WHERE workspace_id = %(ws)s")
    {
        "withdrawn": lambda: owner.withdraw_invitation(id=row.id),
        "expired": lambda: clock.advance(days=7, minutes=1),
        "inviter demoted": lambda: owner.set_role(id=inviter.member_id, role="member"),
        "inviter removed": lambda: owner.remove_person(id=inviter.member_id),
        "made again": lambda: invitation(owner, email=email),
    }[end]()
    assert Visitor().post(link, **newcomer()).status_code == 404


def test_only_owners_invite(team):
    assert Visitor(team.person()).post("/settings/people/invitations").status_code == 403


def test_the_cap_follows_the_number_of_people_who_can_answer(team, owner):
    second = team.person(role="viewer")
    assert cap(team) == 5
    owner.set_role(id=second.member_id, role="member")
    assert cap(team) == 10
    owner.remove_person(id=second.member_id)
    assert cap(team) == 5


def test_the_last_owner_stays(team, owner):
    assert "last owner" in owner.refused.remove_person(id=owner.member_id)["message"]
    assert "last owner" in owner.refused.set_role(id=owner.member_id, role="member")["message"]
    assert Visitor(owner).post("/settings/people/leave").status_code == 422


def test_two_owners_stepping_down_together_leave_one(team, owner):
    owners = [owner, team.person("Second", "owner")]
    replies = at_once(lambda each: each.attempt("set_role", id=each.member_id, role="member"), owners)
    assert sorted(reply["ok"] for reply in replies) == [False, True]


def test_removing_a_person_revokes_their_connections_and_frees_their_work(team, owner, agent):
    leaver = team.person("Leaver")
    theirs, browser = team.agent("Theirs", of=leaver), Visitor(leaver)
    held, assigned, kept = team.task(), team.task(assignee="Leaver"), team.task()
    start(theirs, held), start(agent, kept)
    owner.remove_person(id=leaver.member_id)
    assert (works(theirs.token), works(leaver.token), works(agent.token)) == (False, False, True)
    assert [team.state(task) for task in (held, kept)] == ["todo", "doing"]
    assert ("assignee" in owner.fetch(id=assigned), team.history(assigned)[-1]) == (False, "unassigned")
    assert "removed" in events(team)
    assert "not in any workspace" in browser.get("/board", follow_redirects=True).text


def test_coming_back_revives_no_old_token(team, owner):
    leaver = team.person(role="viewer")
    browser = Visitor(leaver)
    assert browser.post("/settings/people/leave").status_code == 303
    assert browser.post(invitation(owner)).status_code == 303
    assert (len(roles(team)), works(leaver.token)) == (2, False)


def test_a_form_from_a_workspace_that_one_has_left_does_nothing_in_another(team, owner):
    other = Team()
    browser = Visitor(other.owner)
    browser.post(invitation(owner))
    stale = browser.csrf()
    (member,) = [each for each in owner.list_people()["people"] if each["role"] == "member"]
    owner.remove_person(id=member["id"])
    before = events(other)
    for _ in range(2):
        browser.post("/settings/connections/tokens", name="CI", scope="read", csrf_token=stale)
    assert events(other) == before


def test_becoming_a_viewer_ends_runs_and_leaves_connections_reading(team, owner):
    member = team.person()
    theirs, task = team.agent(of=member), team.task()
    start(theirs, task)
    owner.set_role(id=member.member_id, role="viewer")
    assert (team.state(task), theirs.whoami()["scope"]) == ("todo", "read")
