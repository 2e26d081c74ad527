"""Client ID metadata documents, served from loopback under a stand-in resolver."""

import json

import pytest

from app.core.outbound import addresses
from tests.accounts.visiting import ORIGIN, Visitor
from tests.certificate import certificate  # noqa: F401
from tests.endpoint import running_endpoint
from tests.http.oauth.client import OAuthClient

PATH = "/oauth/client.json"


@pytest.fixture
def site(certificate, configure, monkeypatch):  # noqa: F811
    monkeypatch.setattr(addresses, "resolve", lambda host, port: ["127.0.0.1"])
    configure(outbound_allow=["site.example"])
    with running_endpoint(certificate) as server:
        yield server


def publish(site, **changes):
    address = f"https://site.example:{site.server_port}{PATH}"
    usual = {"client_id": address, "client_name": "Scribe", "redirect_uris": ["http://localhost/callback"]}
    site.page(PATH, json.dumps(usual | changes))
    return address


@pytest.fixture
def described(client, site):
    client.id = publish(site)
    return client


def test_a_described_client_signs_in_and_refreshes_without_its_document(described, site, owner):
    page = Visitor(owner).get(described.request()).text
    assert "Scribe" in page and f"site.example:{site.server_port}" in page
    site.page(PATH, "", 503)
    assert "access_token" in described.refresh(described.sign_in(owner)).json
    assert len(site.drain(PATH)) == 1


def test_a_second_machine_is_not_offered_the_first_ones_place(described, owner):
    Visitor(owner).get(described.request())
    described.sign_in(owner, name="Scribe")
    assert 'value="Scribe 2"' in Visitor(owner).get(described.request()).text


def test_only_a_signed_in_person_causes_a_fetch(described, site):
    assert Visitor().get(described.request()).status_code in (302, 303)
    assert described.exchange("code").status_code == 401
    assert site.drain(PATH) == []


def test_a_withdrawn_redirect_address_stops_working(described, site, owner):
    assert Visitor(owner).get(described.request()).status_code == 200
    publish(site, redirect_uris=["https://site.example/back"])
    assert Visitor(owner).get(described.request()).status_code == 400


def test_an_unusable_document_is_refused_with_its_cause(described, site, owner):
    def refusal():
        response = Visitor(owner).get(described.request())
        assert response.status_code == 400
        return response.text

    for changes, cause in [
        ({"client_id": "https://site.example/other"}, "not its own address"),
        ({"redirect_uris": []}, "no valid redirect_uris"),
        ({"redirect_uris": ["javascript:alert(1)"]}, "not HTTPS"),
        ({"token_endpoint_auth_method": "private_key_jwt"}, "does not offer none"),
        ({"padding": "x" * 20_000}, "over 16 KiB"),
    ]:
        publish(site, **changes)
        assert cause in refusal()
    site.page(PATH, "<html>")
    assert "not a JSON object" in refusal()
    site.page(PATH, "private words", 302, Location="/elsewhere")
    assert "answered 302" in (said := refusal()) and "private words" not in said
    assert site.drain("/elsewhere") == []


def test_a_client_that_offers_none_among_its_methods_is_accepted(described, site, owner):
    methods = ["private_key_jwt", "none"]
    publish(site, token_endpoint_auth_method=methods[0], token_endpoint_auth_methods_supported=methods)
    assert Visitor(owner).get(described.request()).status_code == 200


def test_a_server_that_cannot_fetch_says_so_and_still_signs_registered_clients_in(described, site, owner, configure):
    configure(outbound_allow=[], advertise_client_documents=True)
    assert Visitor().get("/.well-known/oauth-authorization-server").json["client_id_metadata_document_supported"]
    page = Visitor(owner).get(described.request()).text
    assert "is a private address" in page and "unset DIBS_ADVERTISE_CLIENT_DOCUMENTS" in page
    assert site.drain(PATH) == []
    assert "access_token" in OAuthClient().sign_in(owner)


@pytest.mark.parametrize("path", ["/api/mcp", "/api/mcp/loop"])
def test_a_client_signs_in_by_following_the_challenge(path, client, owner):
    _, address, _, scope, _ = Visitor().get(path).headers["WWW-Authenticate"].split('"')
    resource = Visitor().get(address).json["resource"]
    assert (resource, scope) == (ORIGIN + path, "read write full")
    code = client.code(owner, request=client.request(resource=resource, scope=scope))
    bearer = {"Authorization": f"Bearer {client.exchange(code, resource=resource).json['access_token']}"}
    listing = client.http.post(path, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=bearer)
    assert "start_task" in listing.text


def test_an_unknown_client_gets_401_so_that_it_registers_again(client, owner):
    tokens = client.sign_in(owner)
    client.id = "forgotten"
    reply = client.refresh(tokens)
    assert (reply.status_code, reply.json["error"]) == (401, "invalid_client")
