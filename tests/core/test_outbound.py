"""Names come from a stand-in resolver, and the only connections are to this test's own servers."""

import gzip
import socket
from base64 import b64encode
from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.outbound import addresses
from app.core.outbound.addresses import Unreachable
from app.core.outbound.client import request
from tests.endpoint import running_endpoint

PUBLIC = "93.184.215.14"  # Only ever judged, or mapped to a server here.


@pytest.fixture
def dns(monkeypatch, configure):
    """Each name gives its answers in turn. Connections are recorded, and any but to loopback fails the test."""
    answers, connect = {}, socket.create_connection

    def resolve(host, port):
        if host == "127.0.0.1":
            return [host]
        if host not in answers:
            raise socket.gaierror
        return answers[host].pop(0) if len(answers[host]) > 1 else answers[host][0]

    def connect_here(address, *more):
        answers.setdefault("connected", []).append(address[0])
        assert address[0] in (PUBLIC, "127.0.0.1")
        return connect(("127.0.0.1", address[1]), *more)

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setattr(socket, "create_connection", connect_here)
    return answers


@pytest.fixture
def site(dns):
    """It stands for a public site. No private address is allowed."""
    dns["site.example"] = [[PUBLIC]]
    with running_endpoint() as server:
        server.url = f"http://site.example:{server.server_port}"
        yield server


SPECIAL = """0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.0.0.8 192.168.1.1 198.18.0.1 224.0.0.1
    255.255.255.255 :: ::1 ::a00:1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 fc00::1 fe80::1%eth0 fec0::1
    ff02::1"""


@pytest.mark.parametrize("address", SPECIAL.split())
def test_special_addresses_are_not_public(address):
    assert not addresses.is_public(address)


def test_ordinary_addresses_are_public():
    assert addresses.is_public(PUBLIC)
    assert addresses.is_public("2606:2800:21f:cb07:6820:80da:af6b:8b2c")


@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_never_makes_it_public(address):
    wrapped = [IPv6Address(f"{prefix}{address}") for prefix in ("::", "::ffff:", "64:ff9b::")]
    wrapped.append(IPv6Address(0x2002 << 112 | int(address) << 80))
    assert addresses.is_public(str(address)) or not any(addresses.is_public(str(each)) for each in wrapped)


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.example", "2130706433", "site.example@127.0.0.1", "[::1]"])
def test_a_private_address_is_refused_however_it_is_named(site, dns, host):
    dns["inside.example"] = dns["2130706433"] = [["127.0.0.1"]]
    with pytest.raises(Unreachable, match="DIBS_OUTBOUND_ALLOW"):
        request("GET", f"http://{host}:{site.server_port}/")
    assert "connected" not in dns


def test_a_redirect_cannot_lead_inside(site):
    url = site.page("/out", status=302, Location=f"http://127.0.0.1:{site.server_port}/inside")
    with pytest.raises(Unreachable, match="private"):
        request("GET", url, redirects=5)
    assert not site.drain("/inside")


def test_a_name_that_changes_its_answer_gains_nothing(site, dns):
    dns["site.example"] = [["127.0.0.1", PUBLIC], ["127.0.0.1"]]
    with pytest.raises(Unreachable, match="private"):
        request("GET", site.page("/out", status=302, Location="/inside"), redirects=5)
    assert dns["connected"] == [PUBLIC]


@pytest.mark.parametrize(
    ("entry", "allowed"),
    [
        ("Inside.example", True),
        ("inside.example:{port}", True),
        ("127.0.0.0/8", True),
        ("127.0.0.1", True),
        ("inside.example:1", False),
        ("example", False),
        ("10.0.0.0/8", False),
    ],
)
def test_the_operator_can_list_a_host_a_port_or_a_network(site, dns, configure, entry, allowed):
    dns["inside.example"] = [["127.0.0.1"]]
    configure(outbound_allow=[entry.format(port=site.server_port)])
    try:
        reached = request("GET", f"http://inside.example:{site.server_port}/").ok
    except Unreachable:
        reached = False
    assert reached is allowed


@pytest.mark.parametrize(
    "url", ["file:///x", "http://", "http://site.example:99999/", "http://[x/", "site.example", ""]
)
def test_what_is_not_a_web_address_is_refused(dns, url):
    with pytest.raises(Unreachable, match="not a web address"):
        request("GET", url)


def test_redirects_are_limited_and_followed_only_when_asked(site):
    url = site.page("/loop", status=307, Location="/loop")
    assert request("POST", url).status == 307
    with pytest.raises(Unreachable, match="more than 3 times"):
        request("GET", url, redirects=3)


def test_a_password_in_the_address_does_not_follow_a_redirect_elsewhere(site, dns):
    dns["other.example"] = [[PUBLIC]]
    url = site.page("/a", status=302, Location=f"http://other.example:{site.server_port}/b")
    request("GET", url.replace("//", "//me:p%40ss@"), redirects=1)
    assert site.next("/a").headers["Authorization"] == f"Basic {b64encode(b'me:p@ss').decode()}"
    assert "Authorization" not in site.next("/b").headers


def test_size_is_limited_after_unpacking(site):
    response = request("GET", site.page("/bomb", gzip.compress(b"0" * 10**7), Content_Encoding="gzip"), max_bytes=99)
    assert (response.body, response.cut) == (b"0" * 99, True)


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_dripping_answer_is_cut_off(site, opening):
    def drip(handler):
        handler.wfile.write(opening)
        while not site.released.wait(0.02):
            handler.wfile.write(b"x")

    with pytest.raises(Unreachable, match=r"took over 0\.3 seconds"):
        request("GET", site.page("/drip", drip), seconds=0.3, max_bytes=10**6)


def test_certificates_are_checked_against_the_name(dns, certificate):
    dns["site.example"] = dns["other.example"] = [[PUBLIC]]
    with running_endpoint(certificate) as server:
        server.page("/", "Hello")
        assert request("GET", f"https://site.example:{server.server_port}/").body == b"Hello"
        assert server.next("/").headers["Host"] == f"site.example:{server.server_port}"
        with pytest.raises(Unreachable, match="not trusted"):
            request("GET", f"https://other.example:{server.server_port}/")


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        b"Hello\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\nshort",
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nnot gzip",
        b"HTTP/1.1 302 Found\r\nLocation: http://[\r\n\r\n",
    ],
)
def test_a_broken_answer_is_a_sentence_without_the_path(site, answer):
    with pytest.raises(Unreachable, match=r"^site\.example did not give a whole HTTP answer\.$"):
        request("GET", site.page("/secret", lambda handler: handler.wfile.write(answer)), redirects=1)
