import re
from ipaddress import IPv6Address

import pytest

from app.accounts import links, pairing
from app.accounts.devices import device_name, sign_in, visit_of
from app.accounts.links import Purpose, sign_in_link
from app.accounts.passwords import set_password
from app.accounts.retention import delete_dead_credentials
from app.db.orm import orm_session
from app.http.pages.visitor import cookie_name
from tests.accounts.visiting import PASSWORD, Visitor, events, give_password, new_email, path_of
from tests.steps import at_once
from tests.team import Team
from workers.jobs import deliver


def link_for(purpose, person=None):
    with orm_session() as session:
        return path_of(links.issue(session, purpose, person and person.person_id))


def first_owner(**fields):
    return {"name": "Owner", "email": new_email(), "password": PASSWORD, "workspace": "Home"} | fields


def test_the_welcome_link_makes_one_owner_however_many_race(services):
    link, visitors = link_for(Purpose.WELCOME), [Visitor() for _ in range(3)]
    replies = at_once(lambda visitor: visitor.post(link, **first_owner(timeZone="Asia/Tokyo")), visitors)
    assert sorted(reply.status_code for reply in replies) == [303, 404, 404]
    (winner,) = [visitor for visitor in visitors if visitor.signed_in]
    assert "Owner" in winner.get("/settings/people").text


def test_a_mistake_at_set_up_keeps_the_link_and_what_was_typed(owner):
    link, visitor = link_for(Purpose.WELCOME), Visitor()
    for mistake, said in [({"password": "short"}, "at least 10"), ({"email": owner.email}, "already has an account")]:
        reply = visitor.post(link, **first_owner(workspace="Kept <here>", **mistake))
        assert (reply.status_code, said in reply.text, "Kept &lt;here&gt;" in reply.text) == (422, True, True)
    assert visitor.post(link, **first_owner(timeZone="Nowhere/Known")).status_code == 303


def test_no_welcome_link_outlives_the_first_workspace(services):
    link = link_for(Purpose.WELCOME)
    Team()
    assert Visitor().get(link).status_code == 404
    assert "/sign-in/" in links.welcome_link()


def test_a_link_survives_being_opened_and_is_spent_by_one_post(owner):
    link, scanner, person = path_of(sign_in_link(owner.person_id)), Visitor(), Visitor()
    assert scanner.get(link).headers["Cache-Control"] == "no-store"
    assert not scanner.signed_in
    assert person.post(link).status_code == 303
    assert (person.signed_in, scanner.post(link).status_code, scanner.signed_in) == (True, 404, False)


def test_a_link_expires_and_serves_only_its_own_purpose(owner, clock):
    link = link_for(Purpose.SIGN_IN, owner)
    for other in ("reset", "welcome", "join"):
        assert Visitor().post(link.replace("sign-in", other), password=PASSWORD).status_code == 404
    clock.advance(minutes=61)
    assert Visitor().post(link).status_code == 404


def test_a_password_signs_in_whatever_the_case_of_the_address(owner, team):
    give_password(owner)
    visitor = Visitor()
    reply = visitor.sign_in(f" {owner.email.upper()} ", next="/inbox?x=1")
    assert (reply.location, visitor.signed_in) == ("/inbox?x=1", True)
    assert all("HttpOnly" in each and "SameSite=Lax" in each for each in reply.headers.getlist("Set-Cookie"))
    (stored,) = team.rows("SELECT password_hash FROM people WHERE id = %(id)s", id=owner.person_id)
    assert stored.password_hash.startswith("$argon2id$")


@pytest.mark.parametrize("elsewhere", ["https://example.com", "//example.com", "/\\example.com", "/\t/example.com"])
def test_signing_in_never_leads_to_another_site(owner, elsewhere):
    assert Visitor(owner).get("/sign-in", query_string={"next": elsewhere}).location == "/"


def test_a_refusal_does_not_say_whether_the_account_exists(team):
    with_password, without = give_password(team.owner), team.person()
    for email in (with_password.email, without.email, new_email()):
        reply = Visitor().sign_in(email, "not the password")
        assert (reply.status_code, "do not match" in reply.text) == (422, True)


def test_guessing_is_throttled_without_locking_out_other_addresses(owner, clock):
    give_password(owner)
    guesser = Visitor()
    assert [guesser.sign_in(owner.email, "guess").status_code for _ in range(11)] == [422] * 10 + [429]
    refused = guesser.sign_in(owner.email)
    assert (refused.status_code, 0 < int(refused.headers["Retry-After"]) <= 900) == (429, True)
    assert Visitor().sign_in(owner.email).status_code == 303
    clock.advance(minutes=16)
    assert guesser.sign_in(owner.email).status_code == 303


def mailed_link(team, mailbox, email):
    for row in team.rows("SELECT id FROM outbox WHERE kind = 'mail' AND payload->>'to' = %(to)s", to=email):
        deliver(row.id)
    mail = mailbox.next()
    assert mail.recipients == [email]
    assert not team.rows("SELECT 1 FROM outbox WHERE payload->>'to' = %(to)s", to=email)
    return re.search(r"http\S+", mail.get_body("plain").get_content())[0]


def test_a_mailed_link_has_the_public_address_and_leads_on(team, owner, mailbox, configure):
    visitor = Visitor()
    configure(url="https://dibs.example.com")
    nobody = new_email()
    known, unknown = (visitor.post("/forgot", email=email, next="/inbox") for email in (owner.email, nobody))
    assert known.status_code == unknown.status_code == 200
    assert not team.rows("SELECT 1 FROM outbox WHERE payload->>'to' = %(to)s", to=nobody)
    link = mailed_link(team, mailbox, owner.email)
    assert link.startswith("https://dibs.example.com/sign-in/")
    assert (visitor.post(path_of(link)).location, visitor.signed_in) == ("/inbox", True)


def test_a_reset_signs_out_other_devices_and_voids_other_links(team, owner, mailbox):
    thief, earlier, visitor = Visitor(give_password(owner)), link_for(Purpose.SIGN_IN, owner), Visitor()
    visitor.post("/forgot", email=owner.email, purpose="reset")
    assert visitor.post(path_of(mailed_link(team, mailbox, owner.email)), password="a new password").status_code == 303
    assert (visitor.signed_in, thief.signed_in, Visitor().get(earlier).status_code) == (True, False, 404)
    assert Visitor().sign_in(owner.email).status_code == 422
    assert Visitor().sign_in(owner.email, "a new password").status_code == 303


@pytest.mark.parametrize("way", ["password", "pairing code", "link"])
def test_a_sign_in_under_way_does_not_outlive_a_new_password(owner, monkeypatch, way):
    def after_a_reset(*arguments):
        with orm_session() as session:
            set_password(session, owner.person_id, "another hash")
        return sign_in(*arguments)

    give_password(owner)
    path, fields = {
        "password": ("/sign-in", {"email": owner.email, "password": PASSWORD}),
        "pairing code": ("/pair", {"code": pairing.new_code(visit_of(owner.secret))}),
        "link": (link_for(Purpose.SIGN_IN, owner), {}),
    }[way]
    monkeypatch.setattr("app.accounts.devices.sign_in", after_a_reset)
    thief = Visitor()
    assert (thief.post(path, **fields).status_code in (404, 422), thief.signed_in) == (True, False)


def test_nobody_can_try_addresses_without_end_to_learn_who_has_an_account(team):
    visitor, taken = Visitor(team.person(role="viewer")), team.owner.email
    assert [visitor.post("/settings/account/email", email=taken).status_code for _ in range(11)] == [422] * 10 + [429]


def test_moving_within_an_ipv6_network_escapes_no_throttle(services):
    visitor, statuses = Visitor(), []
    first = IPv6Address(visitor.http.environ_base["REMOTE_ADDR"])
    for n in range(11):
        visitor.http.environ_base["REMOTE_ADDR"] = str(IPv6Address(int(first) ^ n))
        statuses.append(visitor.post("/pair", code="0000-0000").status_code)
    assert statuses == [422] * 10 + [429]


def test_the_first_link_to_an_unproven_address_is_a_reset(team, mailbox):
    email = new_email()
    Visitor(team.person()).post("/settings/account/email", email=email)
    Visitor().post("/forgot", email=email, purpose="sign-in")
    assert path_of(mailed_link(team, mailbox, email)).startswith("/reset/")


def test_nobody_can_be_flooded_with_links(services, mailbox):
    email = new_email()
    assert [Visitor().post("/forgot", email=email).status_code for _ in range(6)] == [200] * 5 + [429]


def test_with_no_mail_server_the_page_names_the_command(services):
    assert "dibs admin reset-password" in Visitor().get("/forgot").text


def test_signing_out_kills_the_cookie_itself(owner):
    visitor, copy = Visitor(owner), Visitor(owner)
    visitor.post("/sign-out")
    assert (visitor.http.get_cookie(cookie_name("localhost")), copy.signed_in) == (None, False)


def test_signing_out_ends_the_devices_live_stream(team, owner):
    visitor = Visitor(owner)
    with visitor.get("/live") as stream:
        messages = iter(stream.response)
        assert next(messages).startswith(b"data: ")
        Visitor(owner).post("/sign-out")
        team.task()
        assert next(messages, None) is None


def test_one_device_is_signed_out_from_another_but_not_by_another_person(team, owner):
    laptop, phone = Visitor(owner), Visitor()
    phone.post(link_for(Purpose.SIGN_IN, owner))
    (sign_out,) = re.findall(
        r'action="(/settings/account/devices/d_\w+/sign-out)', laptop.get("/settings/account").text
    )
    Visitor(team.person()).post(sign_out)
    assert phone.signed_in
    laptop.post(sign_out)
    assert (laptop.signed_in, phone.signed_in) == (True, False)


def test_a_device_in_use_stays_signed_in_and_an_idle_one_does_not(team, clock):
    used, idle = Visitor(team.owner), Visitor(away := team.person())
    for _ in range(2):
        clock.advance(days=50)
        assert used.signed_in
    assert not idle.signed_in
    delete_dead_credentials()
    assert not team.rows("SELECT 1 FROM devices WHERE person_id = %(id)s", id=away.person_id)


def test_changing_the_password_or_address_takes_the_current_password(team, owner):
    visitor, other, email = Visitor(give_password(owner)), Visitor(), new_email()
    other.sign_in(owner.email)
    assert visitor.post("/settings/account/password", password="a new password").status_code == 422
    assert visitor.post("/settings/account/email", email=email, current="wrong").status_code == 422
    assert visitor.post("/settings/account/email", email=team.person().email, current=PASSWORD).status_code == 422
    assert visitor.post("/settings/account/email", email=email, current=PASSWORD).status_code == 303
    assert visitor.post("/settings/account/password", password="a new password", current=PASSWORD).status_code == 303
    assert (visitor.signed_in, other.signed_in) == (True, False)
    assert other.sign_in(email, "a new password").status_code == 303


def test_a_new_name_shows_on_the_board(team, owner):
    Visitor(owner).post("/settings/account/name", name=" Release\n manager ")
    assert (owner.whoami()["name"], events(team)[-1]) == ("Release manager", "renamed")


def test_requests_that_race_after_a_sign_in_leave_each_others_forms_working(owner):
    page, worker = Visitor(), Visitor()
    page.sign_in(give_password(owner).email)
    device, forms = cookie_name("localhost"), cookie_name("localhost") + "_forms"
    for name in (device, forms):
        worker.http.set_cookie(name, page.http.get_cookie(name).value)
    token = page.csrf()
    worker.get("/offline")
    page.http.set_cookie(forms, worker.http.get_cookie(forms).value)  # Its reply comes last.
    assert page.post("/sign-out", csrf_token=token).status_code == 303


def test_only_owners_start_another_workspace(team):
    visitor = Visitor(team.person())
    assert visitor.post("/workspaces", name="Mine").status_code == 403


@pytest.mark.parametrize(
    ("user_agent", "name"),
    [
        ("Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile", "Safari on iPhone"),
        ("Mozilla/5.0 (Linux; Android 15) AppleWebKit/537.36 Chrome/140.0 Safari/537.36", "Chrome on Android"),
        ("Mozilla/5.0 (Windows NT 10.0) AppleWebKit/537.36 Chrome/140.0 Safari/537.36 Edg/140.0", "Edge on Windows"),
        ("", "A browser"),
    ],
)
def test_a_device_is_named_as_its_person_would_name_it(user_agent, name):
    assert device_name(user_agent) == name
