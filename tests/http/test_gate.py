import pytest
from werkzeug import Request, Response
from werkzeug.test import Client

from app.http.gate import guarded
from app.server import create_app
from tests.accounts.visiting import Visitor, site

PUBLIC = "https://dibs.example.com"
FORWARDED = {"X-Forwarded-For": "6.6.6.6, 203.0.113.9", "X-Forwarded-Host": "dibs.example.com"}


def seen(host, peer="127.0.0.1", path="/", **headers):
    """What the application behind the gate is told, or None if it is not reached."""
    echo = Request.application(lambda request: Response(f"{request.host_url} {request.remote_addr}"))
    reply = Client(guarded(echo)).get(path, headers=headers, environ_overrides={"HTTP_HOST": host, "REMOTE_ADDR": peer})
    return reply.text if reply.status_code == 200 else None


@pytest.mark.parametrize("host", ["localhost", "localhost:7420", "127.0.0.1:9", "[::1]:7420"])
def test_loopback_is_served_beside_the_public_address(configure, host):
    configure(url=PUBLIC)
    assert seen(host) == f"http://{host}/ 127.0.0.1"


@pytest.mark.parametrize("host", ["dibs.example.com", "DIBS.example.com", "dibs.example.com:443"])
def test_the_public_host_gets_the_public_scheme_with_no_proxy_trusted(configure, host):
    configure(url=PUBLIC)
    assert seen(host) == f"{PUBLIC}/ 127.0.0.1"


@pytest.mark.parametrize(
    "host",
    ["", "example.com", "localhost.example.com", "127.0.0.1.example.com", "localhost@example.com", 'localhost:1"'],
)
@pytest.mark.parametrize("public", [None, PUBLIC])
def test_any_other_host_is_refused(configure, host, public):
    configure(url=public)
    assert seen(host) is None


def test_both_applications_are_behind_the_gate(agent):
    for path in ("/sign-in", "/api/v1/me", "/api/mcp", "/.well-known/oauth-authorization-server"):
        reply = site().test_client().get(path, headers=agent.headers | {"Host": "example.com"})
        assert (reply.status_code, reply.json["code"]) == (403, "forbidden")


def test_loopback_earns_no_trust(configure):
    configure(url=PUBLIC)
    assert seen("localhost", **FORWARDED, **{"X-Forwarded-Proto": "https"}) == "http://localhost/ 127.0.0.1"


def test_a_trusted_proxy_is_believed_as_far_as_the_first_stranger(configure):
    configure(url=PUBLIC, trusted_proxies=["10.0.0.0/8"])
    for proxy in ("10.1.1.1", "::ffff:10.1.1.1"):
        assert seen("dibs:7420", proxy, **FORWARDED) == f"{PUBLIC}/ 203.0.113.9"
    assert seen("localhost", "10.1.1.1", **{"X-Forwarded-For": "203.0.113.9, 10.2.2.2"}).endswith("203.0.113.9")
    assert seen("localhost", "10.1.1.1", **{"X-Forwarded-Host": "example.com"}) is None
    assert seen("dibs:7420", "192.0.2.1", **FORWARDED) is None


@pytest.mark.parametrize("probe", ["/healthz", "/readyz", "/metrics"])
def test_a_trusted_proxys_probe_must_name_a_known_host_too(configure, probe):
    configure(trusted_proxies=["10.0.0.0/8"])
    assert seen("10.0.0.7:7420", "10.1.1.1", probe) is None
    assert seen("10.0.0.7:7420", "10.1.1.1", probe, **{"X-Forwarded-Host": "localhost"})


def test_one_server_speaks_of_itself_as_each_client_knows_it(configure):
    configure(url=PUBLIC)
    http = Visitor(app=create_app()).http
    for host, origin in [("dibs.example.com", PUBLIC), ("localhost:7420", "http://localhost:7420")]:
        under = {"base_url": f"http://{host}"}
        assert http.get("/.well-known/oauth-authorization-server", **under).json["issuer"] == origin
        assert http.get("/.well-known/oauth-protected-resource", **under).json["resource"] == f"{origin}/api/mcp"
        assert f'"{origin}/.well-known/' in http.get("/api/mcp", **under).headers["WWW-Authenticate"]
        page = http.get("/sign-in", **under).headers
        assert ("Secure" in page["Set-Cookie"]) == ("Strict-Transport-Security" in page) == (origin == PUBLIC)


def test_oauth_over_plain_http_is_refused_with_the_way_out(owner, configure):
    configure(url="http://dibs.example.com")
    http, under = Visitor(app=create_app()).http, {"base_url": "http://dibs.example.com"}
    for path in ("/oauth/token", "/oauth/revoke"):
        assert http.post(path, json={}, **under).json["error"] == "insecure_transport"
    for name, value in owner.cookies().items():
        http.set_cookie(name, value, domain="dibs.example.com")
    assert "connect with a token" in http.get("/oauth/authorize", **under).text


def test_a_body_has_a_size_limit(services):
    for path in ("/sign-in", "/oauth/register", "/oauth/token"):
        assert Visitor().http.post(path, data={"email": "x" * 5 * 2**20}).status_code == 413
