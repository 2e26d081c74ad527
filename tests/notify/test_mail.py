import re
import ssl

import pytest
from aiosmtpd.smtp import AuthResult
from pydantic import ValidationError

from app.change import change
from app.claims.rules.deadlines import catch_up
from app.core.settings import Settings
from app.db.outbox import Failed
from app.notify.mail import reminders, smtp
from tests.mailbox import running_mailbox
from tests.worker import deliver_all


def parts(message):
    return [message.get_body((kind,)).get_content() for kind in ("plain", "html")]


@pytest.fixture
def after(team, mailbox, clock):
    """The mail that goes out in the next so many minutes."""

    def waiting(minutes):
        deliver_all(team)
        clock.advance(minutes=minutes)
        catch_up(team.id)
        deliver_all(team)
        return mailbox.drain()

    return waiting


def test_one_digest_follows_after_twenty_minutes(team, owner, ask, after):
    first = ask("Use <b>Postgres</b> & co?", options=["Oui, bien sûr"])
    assert not after(1)
    second = ask("And Redis?")
    assert not after(19.5)
    (digest,) = after(1)
    text, html = parts(digest)
    assert (digest.recipients, digest["Subject"]) == ([owner.email], "[Workshop] 2 questions wait for you")
    assert "Use <b>Postgres</b> & co?" in text
    assert "Use &lt;b&gt;Postgres&lt;/b&gt; &amp; co?" in html
    for part in (text, html):
        assert "Oui, bien sûr" in part
        assert re.findall(r"/inbox/(\w+)", part) == [first, second]
    assert not after(600)


def test_a_younger_item_waits_its_own_twenty_minutes(ask, after):
    ask("First?")
    after(10)
    ask("Second?")
    assert [("First?" in parts(each)[0], "Second?" in parts(each)[0]) for each in after(11) + after(11)] == [
        (True, False),
        (False, True),
    ]


def test_settled_and_snoozed_items_are_not_mailed(owner, ask, after):
    settled, snoozed = ask(), ask()
    after(1)
    owner.resolve_item(itemId=settled, answer="Postgres")
    owner.resolve_item(itemId=snoozed, verdict="later")
    assert not after(30)
    assert not after(220)
    (returned,) = after(21)
    assert re.findall(r"/inbox/(\w+)", parts(returned)[0]) == [snoozed]


def test_a_late_worker_mails_at_once(team, ask, mailbox, clock):
    ask()
    clock.advance(minutes=21)
    deliver_all(team)
    assert [each["Subject"] for each in mailbox.drain()] == ["[Workshop] Claude Code asks about T-1"]


def test_a_digest_that_the_server_turns_away_is_retried_whole(ask, mailbox, after):
    ask()
    ask()
    mailbox.refusals.append("451 Try later")
    assert not after(21)
    assert [each["Subject"] for each in after(1)] == ["[Workshop] 2 questions wait for you"]


def test_the_unsubscribe_header_is_plain_and_its_token_stops_the_mail(owner, ask, after, configure):
    configure(url="https://a-rather-long-machine-name.tail-network.example.org")
    ask()
    (digest,) = after(21)
    token = re.search(rb"\r\nList-Unsubscribe: <https://[^>]+/unsubscribe/([\w.]+)>\r\n", digest.raw)[1].decode()
    assert digest["From"] == "Dibs <dibs@a-rather-long-machine-name.tail-network.example.org>"
    assert reminders.unsubscriber(token[:-1]) is None
    ask()
    after(1)
    reminders.stop_mailing(reminders.unsubscriber(token))
    assert not after(30)
    assert owner.get_notifications()["push"]


def test_nothing_is_queued_while_mail_is_off(team, ask):
    ask()
    deliver_all(team)
    assert not team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s")


def test_a_letter_leaves_no_secret_behind_and_its_subject_stays_one_header(team, mailbox):
    with change(team.dibs) as c:
        c.send("mail", to="a@example.com", subject="Hé\r\nBcc: b@example.com", text="One.\n\nTwo.", link="http://x/s3")
    deliver_all(team)
    letter = mailbox.next()
    assert (letter.recipients, letter["Subject"]) == (["a@example.com"], "Hé Bcc: b@example.com")
    assert all("http://x/s3" in part for part in parts(letter))
    assert not team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s")


def test_a_title_cannot_smuggle_a_header_in_an_encoded_word(mailbox):
    smtp.send(smtp.letter("a@example.com", "é =?utf-8?q?x=0D=0AX-Smuggled:_yes?=", "Text"))
    letter = mailbox.next()
    assert (letter["X-Smuggled"], letter["Subject"]) == (None, "é = ?utf-8?q?x=0D=0AX-Smuggled:_yes?=")


def test_it_signs_in_over_tls(configure, certificate):
    def check(_server, _session, _envelope, _mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"me@example.com", b"p@ss/word"), handled=False)

    with running_mailbox(ssl_context=certificate, authenticator=check, auth_require_tls=False) as box:
        configure(smtp_url=f"smtps://me%40example.com:p%40ss%2Fword@127.0.0.1:{box.port}")
        smtp.send(smtp.letter("a@example.com", "Hello", "Text"))
        assert box.next()["From"] == "Dibs <me@example.com>"
        configure(smtp_url=f"smtps://me:wrong@127.0.0.1:{box.port}")
        with pytest.raises(Failed, match="535"):
            smtp.send(smtp.letter("a@example.com", "Hello", "Text"))


def test_mail_leaves_the_machine_only_encrypted_unless_the_operator_says(configure, mailbox, certificate, monkeypatch):
    monkeypatch.setattr(smtp, "LOOPBACK_HOSTS", ())
    letter = smtp.letter("a@example.com", "Hello", "Text")
    with pytest.raises(Failed, match="STARTTLS"):
        smtp.send(letter)
    configure(smtp_url=f"smtp+insecure://127.0.0.1:{mailbox.port}")
    smtp.send(letter)
    with running_mailbox(tls_context=certificate, require_starttls=True) as box:
        configure(smtp_url=box.url)
        smtp.send(letter)
        assert (len(box.drain()), len(mailbox.drain())) == (1, 1)
        monkeypatch.setattr(smtp, "tls", lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))  # It trusts nobody.
        with pytest.raises(Failed, match="certificate"):
            smtp.send(letter)


@pytest.mark.parametrize("url", ["mail.example.com", "http://example.com", "smtp://me:a/b@example.com", "smtp://h:x"])
def test_a_bad_mail_setting_is_refused_at_start(services, url):
    with pytest.raises(ValidationError, match="smtp_url"):
        Settings(smtp_url=url)


@pytest.mark.parametrize("password", ["hunter#2", "hunter?2", "[hunter]", "123#hunter"])
def test_the_refusal_of_a_mail_setting_keeps_its_password(services, password):
    with pytest.raises(ValidationError) as refused:
        Settings(smtp_url=f"smtp://me:{password}@example.com")
    (error,) = refused.value.errors()
    assert "percent-encoded" in error["msg"] and "hunter" not in error["msg"]
