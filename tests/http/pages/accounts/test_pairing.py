"""Pairing codes, and whether a phone can reach the server."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from app.accounts import devices, pairing
from app.core.refusals import Refusal
from app.http.pages.phone.settings import reach


@pytest.fixture
def desk(owner):
    return devices.visit_of(owner.secret)


@pytest.fixture
def spend():
    """Whom the code signs in, or the refusal's code. Each test is its own address."""
    address = secrets.token_hex(4)

    def attempt(code):
        try:
            return pairing.spend_code(code, address, "A phone")
        except Refusal as refusal:
            return refusal.code

    return attempt


def test_of_phones_that_race_for_a_code_one_is_signed_in(team, owner, desk, spend):
    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(spend, [pairing.new_code(desk)] * 6))
    assert [outcome for outcome in outcomes if outcome != "invalid_input"] == [(owner.person_id, team.id)]


def test_a_code_is_read_as_people_type_it(team, owner, desk, spend, monkeypatch):
    symbols = iter("01AB01CD")
    monkeypatch.setattr(secrets, "choice", lambda _: next(symbols))
    assert pairing.new_code(desk) == "01AB-01CD"
    assert spend(" olab – OＩcd\n") == (owner.person_id, team.id)


def test_a_code_lasts_ten_minutes(desk, spend, clock):
    code = pairing.new_code(desk)
    clock.advance(minutes=10, seconds=1)
    assert not pairing.code_state(desk).live
    assert spend(code) == "invalid_input"


def test_a_newer_code_or_signing_out_voids_a_code(desk, spend):
    first, second = pairing.new_code(desk), pairing.new_code(desk)
    assert spend(first) == "invalid_input"
    devices.sign_out(desk.person_id, desk.device_id)
    assert spend(second) == "invalid_input"


def test_after_ten_wrong_codes_even_the_right_one_must_wait(team, owner, desk, spend, clock):
    assert {spend("ZZZZ-ZZZZ") for _ in range(10)} == {"invalid_input"}
    assert spend(pairing.new_code(desk)) == "rate_limited"
    clock.advance(minutes=16)
    assert spend(pairing.new_code(desk)) == (owner.person_id, team.id)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (None, "none"),
        ("https://localhost:8443", "none"),
        ("http://192.0.2.7:7420", "plain"),
        ("https://dibs.example.com", "secure"),
    ],
)
def test_whether_a_phone_can_reach_the_server_follows_from_its_address(configure, url, expected):
    configure(url=url)
    assert reach() == expected


def test_a_server_with_no_address_says_so_and_offers_no_code(owner, server):
    page = requests.get(f"{server.url}/settings/phone", cookies=owner.cookies(server.url)).text
    assert "A phone cannot reach this server" in page
    assert "Show a pairing code" not in page
