import pytest
from authlib.oauth2.rfc8414 import AuthorizationServerMetadata
from hypothesis import given
from hypothesis import strategies as st

from app.accounts.retention import delete_dead_credentials
from app.http.mcp.tools import TOOLS
from app.http.oauth.addresses import matches, may_register, names_this_server
from app.http.oauth.clients import find_client
from tests.accounts.visiting import ORIGIN, Visitor
from tests.http.oauth.client import REDIRECT, OAuthClient, register

pytestmark = pytest.mark.usefixtures("services")


def test_discovery_leads_from_the_endpoint_to_valid_metadata():
    visitor = Visitor()
    address = visitor.get("/api/mcp").headers["WWW-Authenticate"].split('"')[1]
    resource = visitor.get(address).json
    assert resource == visitor.get("/.well-known/oauth-protected-resource").json
    assert (resource["resource"], resource["authorization_servers"]) == (f"{ORIGIN}/api/mcp", [ORIGIN])
    metadata = visitor.get("/.well-known/oauth-authorization-server").json
    AuthorizationServerMetadata(metadata).validate()
    assert metadata["code_challenge_methods_supported"] == ["S256"]
    assert metadata["client_id_metadata_document_supported"] is False


def test_the_server_card_lists_the_catalogues_tools():
    card = Visitor().get("/.well-known/mcp.json").json
    assert {tool["name"]: tool["scope"] for tool in card["tools"]} == {
        name: tool.scope.label for name, tool in TOOLS.items()
    }


def test_a_client_registers_an_app_a_website_and_loopback_together():
    addresses = ["cursor://anysphere.cursor-mcp/oauth/callback", "https://example.com/cb?a=1", "http://[::1]:8787"]
    assert register(redirect_uris=[*addresses, "com.example.app:/done"]).status_code == 201


@pytest.mark.parametrize(
    "address",
    [
        "javascript:alert(1)",
        "JavaScript://example.com/%0aalert(1)",
        "data:text/html,x",
        "file:///etc/passwd",
        "http://example.com/cb",
        "http://localhost.example.com/cb",
        "http://localhost@example.com/cb",
        "http://localhost\\@example.com",
        "https://example.com/cb#x",
        "https://example.com/\r\nSet-Cookie:x",
        "https://exаmple.com/",
        "https:/example.com",
        "https://example.com:port/",
        "/cb",
    ],
)
def test_an_unsafe_redirect_is_not_registered(address):
    reply = register(redirect_uris=[REDIRECT, address])
    assert (reply.status_code, reply.json["error"]) == (400, "invalid_redirect_uri")


def test_unknown_scopes_grants_and_claims_are_dropped_not_refused():
    reply = register(scope="openid mcp:tools", grant_types=["implicit"], logo_uri="", client_name="A\u202e\x00\nB").json
    assert (reply["scope"], reply["client_name"]) == ("read write full openid", "A B")
    assert (reply["grant_types"], "client_secret" in reply) == (["authorization_code", "refresh_token"], False)


@pytest.mark.parametrize("body", ["", "[]", "{", "{}", '{"redirect_uris": "x"}', '{"redirect_uris": ["\\ud800"]}'])
def test_a_malformed_registration_is_an_oauth_error(body):
    reply = Visitor().http.post("/oauth/register", data=body)
    assert (reply.status_code, reply.json["error"]) == (400, "invalid_client_metadata")


def test_registration_is_throttled():
    http = Visitor().http
    replies = [http.post("/oauth/register", json={"redirect_uris": [REDIRECT]}) for _ in range(61)]
    assert [reply.status_code for reply in replies] == [201] * 60 + [429]
    assert int(replies[-1].headers["Retry-After"]) > 0


def test_only_unused_registrations_are_pruned(owner, client, clock):
    unused, tokens = OAuthClient(), client.sign_in(owner)
    clock.advance(days=8)
    delete_dead_credentials()
    assert (find_client(unused.id), client.refresh(tokens).status_code) == (None, 200)


@pytest.mark.parametrize(
    ("registered", "given", "same"),
    [
        ("http://localhost:1/cb", "http://localhost:2/cb", True),
        ("http://127.0.0.1/", "http://127.0.0.1:33418", True),
        ("http://localhost:1/cb", "http://localhost:1/other", False),
        ("http://localhost:1/cb", "http://localhost:1/cb?x=1", False),
        ("http://localhost:1/cb", "http://localhost:1@example.com/cb", False),
        ("https://example.com/cb", "https://example.com:444/cb", False),
        ("https://example.com/cb", "https://example.com/cb/..", False),
    ],
)
def test_only_a_loopback_redirect_may_change_its_port(registered, given, same):
    assert matches(registered, given) is same


@given(st.lists(st.sampled_from(["localhost", "127.0.0.1", "example.com", "cb", "1", *":/@\\.#?[]%\t "]), max_size=8))
def test_whatever_matches_a_loopback_redirect_is_on_loopback(pieces):
    address = "http://" + "".join(pieces)
    if may_register(address) or matches("http://localhost/", address):
        assert address.removeprefix("http://").split("/")[0].split("?")[0].split(":")[0] in ("localhost", "127.0.0.1")


@pytest.mark.parametrize(
    ("resource", "ours"),
    [
        ("HTTPS://Dibs.Example.com:443/api/mcp/", True),
        ("https://dibs.example.com", True),
        ("http://127.0.0.1:8000/api/mcp", True),
        ("http://localhost:8001/api/mcp", False),
        ("http://dibs.example.com/api/mcp", False),
        ("https://dibs.example.com/other", False),
        ("https://dibs.example.com.example.org/api/mcp", False),
    ],
)
def test_a_resource_is_compared_after_normalising(configure, resource, ours):
    configure(url="https://dibs.example.com")
    assert names_this_server(resource, "http://localhost:8000") is ours
