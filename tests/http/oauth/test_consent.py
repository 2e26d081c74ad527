import re

import pytest

from app.accounts.devices import open_workspace, visit_of
from app.accounts.workspaces import NewWorkspace, start_another
from tests.accounts.visiting import ORIGIN, Visitor, events, give_password, rest, works
from tests.http.oauth.client import REDIRECT, OAuthClient, answer_in
from tests.team import Team


def ticked(page, name):
    return re.search(f'name="{name}" value="([^"]*)" checked', page.text)[1]


def test_consent_makes_a_named_connection_with_the_chosen_scope(team, owner, client):
    location = client.consent(owner, name="Reviewer", scope="write", mayRelay="on").location
    answer = answer_in(location)
    assert (location.startswith(REDIRECT), answer["state"], answer["iss"]) == (True, "a b&c", ORIGIN)
    assert len(owner.list_connections()["connections"]) == 1
    reply = client.exchange(answer["code"])
    assert (reply.json["scope"], reply.headers["Cache-Control"]) == ("read write", "no-store")
    me = rest("GET", "/me", reply.json["access_token"]).json
    assert (me["name"], me["scope"], me["mayRelay"], me["person"]) == ("Reviewer", "write", True, "Owner")


def test_consent_is_never_skipped_or_framed_and_says_where_it_leads(owner):
    client = OAuthClient(client_name="<b>Dibs</b>", redirect_uris=[REDIRECT, "https://example.com/cb"])
    client.sign_in(owner)
    page = Visitor(owner).get(client.request(prompt="none", redirect_uri="https://example.com/cb"))
    assert (page.status_code, page.headers["X-Frame-Options"]) == (200, "DENY")
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert all(text in page.text for text in (">example.com<", "own claim", "&lt;b&gt;Dibs"))


@pytest.mark.parametrize(("asked", "suggested"), [(None, "full"), ("openid mcp", "full"), ("read", "read")])
def test_full_is_preselected_unless_the_client_asks_for_less(owner, client, asked, suggested):
    assert ticked(Visitor(owner).get(client.request(scope=asked)), "scope") == suggested


def test_someone_signed_out_signs_in_and_comes_back(owner, client):
    visitor = Visitor()
    back = answer_in(visitor.get(client.request()).location)["next"]
    assert visitor.sign_in(give_password(owner).email, next=back).location == client.request()


def test_denying_tells_the_client_and_makes_nothing(team, owner, client):
    before = events(team)
    answer = answer_in(client.consent(owner, deny="1").location)
    assert (answer["error"], answer["state"], answer["iss"], events(team)) == ("access_denied", "a b&c", ORIGIN, before)


@pytest.mark.parametrize(
    ("wrong", "error"),
    [
        ({"redirect_uri": "https://example.com/cb"}, "invalid_request"),
        ({"redirect_uri": "http://localhost:5000/other"}, "invalid_request"),
        ({"resource": "https://example.com/api/mcp"}, "invalid_target"),
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"client_id": "unknown\x00"}, "invalid_client"),
    ],
)
def test_a_bad_request_gets_no_code_and_no_redirect(owner, client, wrong, error):
    for reply in (Visitor(owner).get(client.request(**wrong)), client.consent(owner, client.request(**wrong))):
        assert (reply.status_code, reply.location, f"({error})" in reply.text) == (400, None, True)
        assert "https://example.com" not in reply.text


def test_consent_gives_no_more_than_the_person_has(team, owner, client):
    viewer = team.person(role="viewer")
    assert client.consent(owner, scope="person").status_code == 422
    assert client.consent(owner, workspace=Team().id).status_code == 422
    assert client.consent(viewer, scope="write").status_code == 403
    assert client.sign_in(viewer, scope="read")["scope"] == "read"


def test_replacing_keeps_the_actor_and_its_run_and_shuts_out_the_old_tokens(team, owner, client):
    old, task = client.sign_in(owner), team.task()
    first = rest("GET", "/me", old["access_token"]).json["id"]
    lease = rest("POST", "/runs", old["access_token"], json={"id": task}).json["leaseToken"]
    assert ticked(Visitor(owner).get(client.request()), "replaces") == first

    again = OAuthClient()
    page = Visitor(owner).get(again.request())
    assert (ticked(page, "replaces"), first in page.text, 'value="Codex 2"' in page.text) == ("", True, True)
    new = again.sign_in(owner, replaces=first, name="Codex 2")
    assert (works(old["access_token"]), client.refresh(old).status_code) == (False, 400)
    me = rest("GET", "/me", new["access_token"]).json
    assert (me["id"], me["name"]) == (first, "Codex")
    assert rest("POST", "/runs/progress", new["access_token"], json={"leaseToken": lease}).status_code == 200


def test_only_ones_own_oauth_connection_can_be_replaced(team, owner, client):
    theirs = rest("GET", "/me", client.sign_in(team.person())["access_token"]).json["id"]
    for other in (theirs, owner.id, owner.member_id):
        assert client.consent(owner, replaces=other).status_code == 422


def test_a_returning_client_is_offered_no_more_than_it_asks_for(owner, client):
    client.sign_in(owner)
    assert ticked(Visitor(owner).get(client.request(scope="read")), "scope") == "read"


def test_a_connection_in_another_workspace_is_not_chosen_for_replacing(owner, client):
    client.sign_in(owner)
    open_workspace(visit_of(owner.secret), start_another(owner.person_id, NewWorkspace(name="Second")))
    assert ticked(Visitor(owner).get(client.request()), "replaces") == ""
