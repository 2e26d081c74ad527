import json
import subprocess
import sys

import pytest

from tests.accounts.visiting import events, rest, works
from tests.http.oauth.client import OAuthClient
from tests.steps import at_once

REFRESHER = """
import sys, urllib.request
print(flush=True)
print(urllib.request.urlopen(sys.argv[1], input().encode()).read().decode())
"""


def error(reply):
    assert reply.status_code in (400, 401), reply.text
    return reply.json["error"]


def test_a_replayed_code_is_refused_and_voids_what_it_gave(owner, client):
    code = client.code(owner)
    tokens = client.exchange(code).json
    assert (error(client.exchange(code, code_verifier="x" * 43)), works(tokens["access_token"])) == (
        "invalid_grant",
        True,
    )
    assert (error(client.exchange(code)), works(tokens["access_token"])) == ("invalid_grant", False)
    assert error(client.refresh(tokens)) == "invalid_grant"


def test_a_raced_code_is_redeemed_once(owner, client):
    code = client.code(owner)
    assert sorted(at_once(lambda _: client.exchange(code).status_code, range(4))) == [200, 400, 400, 400]


@pytest.mark.parametrize(
    ("wrong", "expected"),
    [
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "https://example.com/cb"}, "invalid_grant"),
        ({"resource": "https://example.com/api/mcp"}, "invalid_target"),
        ({"client_id": "unknown"}, "invalid_client"),
        ({"grant_type": "client_credentials"}, "unsupported_grant_type"),
        ({"grant_type": 'é"\x00'}, "unsupported_grant_type"),
    ],
)
def test_a_wrong_exchange_is_refused_and_leaves_the_code_to_its_client(owner, client, wrong, expected):
    code = client.code(owner)
    assert error(client.exchange(code, **wrong)) == expected
    assert client.exchange(code).status_code == 200


def test_one_clients_code_or_token_is_no_use_to_another(owner, client):
    other, tokens = OAuthClient(), client.sign_in(owner)
    assert error(client.exchange(client.code(owner), client_id=other.id)) == "invalid_grant"
    assert error(other.refresh(tokens)) == "invalid_grant"
    other.post("/oauth/revoke", token=tokens["refresh_token"])
    assert works(tokens["access_token"])


def test_a_code_dies_with_time_or_with_its_person(team, owner, client, clock):
    member = team.person()
    late, orphaned = client.code(owner), client.code(member)
    owner.remove_person(id=member.member_id)
    assert error(client.exchange(orphaned)) == "invalid_grant"
    clock.advance(minutes=11)
    assert error(client.exchange(late)) == "invalid_grant"


@pytest.mark.parametrize("method", [None, "client_secret_post"])
def test_a_client_with_a_secret_must_show_it(owner, method):
    client = OAuthClient(token_endpoint_auth_method=method)
    code, secret = client.code(owner), client.registration["client_secret"]
    assert error(client.exchange(code)) == error(client.exchange(code, client_secret="wrong")) == "invalid_client"
    proof = {"client_secret": secret} if method else {"auth": (client.id, secret)}
    assert client.exchange(code, **proof).status_code == 200


def test_only_an_access_token_is_a_bearer_and_nothing_is_stored_in_clear(team, owner, client):
    code = client.code(owner)
    tokens = client.exchange(code).json
    secrets = [tokens["access_token"], tokens["refresh_token"], code]
    assert list(map(works, secrets)) == [True, False, False]
    assert error(client.refresh({"refresh_token": tokens["access_token"]})) == "invalid_grant"
    stored = str([team.rows(f"SELECT * FROM {table}") for table in ("tokens", "oauth_codes", "oauth_refresh_tokens")])
    assert not any(secret[-30:] in stored for secret in secrets)


def test_an_expired_access_token_is_refreshed_at_the_connections_present_scope(owner, client, clock):
    tokens = client.sign_in(owner)
    owner.update_connection(id=rest("GET", "/me", tokens["access_token"]).json["id"], scope="read")
    clock.advance(seconds=tokens["expires_in"] + 1)
    assert 'error="invalid_token"' in rest("GET", "/me", tokens["access_token"]).headers["WWW-Authenticate"]
    assert error(client.refresh(tokens, resource="https://example.com")) == "invalid_target"
    fresh = client.refresh(tokens, scope="full openid").json
    assert (fresh["scope"], rest("GET", "/me", fresh["access_token"]).json["scope"]) == ("read", "read")
    assert fresh["refresh_token"] != tokens["refresh_token"]


def test_five_processes_refreshing_at_once_all_stay_signed_in(owner, client, server, clock):
    shared = client.sign_in(owner)
    command = [sys.executable, "-I", "-c", REFRESHER, f"{server.url}/oauth/token"]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for _ in range(5)]
    for process in processes:
        process.stdout.readline()
    form = f"grant_type=refresh_token&client_id={client.id}&refresh_token={shared['refresh_token']}"
    theirs = at_once(lambda process: json.loads(process.communicate(form)[0]), processes)
    assert all(works(tokens["access_token"]) for tokens in theirs)
    clock.advance(days=1)
    assert all(works(client.refresh(tokens).json["access_token"]) for tokens in theirs)


def test_a_refresh_token_reused_after_its_grace_signs_the_connection_out_and_ends_no_run(team, owner, client, clock):
    stale, task = client.sign_in(owner), team.task()
    current = client.refresh(stale).json
    lease = rest("POST", "/runs", current["access_token"]).json["leaseToken"]
    clock.advance(seconds=200)
    assert client.refresh(stale).status_code == 200
    clock.advance(seconds=101)  # Using it again did not restart the grace.
    assert [error(client.refresh(tokens)) for tokens in (stale, stale, current)] == ["invalid_grant"] * 3
    assert not works(current["access_token"])
    assert events(team).count("signed_out") == 1
    assert "old refresh token" in str(owner.list_audit(kind="refused"))
    assert rest("POST", "/lease/renew", lease).json["id"] == task


def test_the_token_request_need_not_repeat_the_redirect_address(owner, client):
    code = client.code(owner)
    assert error(client.exchange(code, redirect_uri=None, code_verifier="x" * 43)) == "invalid_grant"
    assert works(client.exchange(code, redirect_uri=None).json["access_token"])


def test_revoking_an_access_token_ends_it_and_a_refresh_token_ends_all(owner, client):
    first = client.sign_in(owner)
    assert client.post("/oauth/revoke", token=first["access_token"]).status_code == 200
    second = client.refresh(first).json
    assert (works(first["access_token"]), works(second["access_token"])) == (False, True)
    for _ in range(2):
        reply = client.post("/oauth/revoke", token=second["refresh_token"], token_type_hint="access_token")
        assert reply.status_code == 200
    assert (works(second["access_token"]), error(client.refresh(first))) == (False, "invalid_grant")


def test_a_disconnected_client_cannot_refresh(owner, client):
    tokens = client.sign_in(owner)
    owner.disconnect(id=rest("GET", "/me", tokens["access_token"]).json["id"])
    assert error(client.refresh(tokens)) == "invalid_grant"
