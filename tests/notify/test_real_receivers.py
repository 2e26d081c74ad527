"""Notifications as the real ntfy and Mailpit receive them. CONTRIBUTING.md says how to run these."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests

from tests.worker import deliver_all, eventually

FOLDER = os.environ.get("RECEIVERS")
pytestmark = pytest.mark.skipif(not FOLDER, reason="Set RECEIVERS to a folder that has ntfy and mailpit.")


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def run(program, *arguments, home, **environment):
    command = [Path(FOLDER).expanduser() / program, *arguments]
    return subprocess.Popen(command, env={"HOME": str(home)} | environment, cwd=home)


@contextmanager
def serving(process, health_url):
    def healthy():
        assert process.poll() is None
        with suppress(requests.ConnectionError):
            return requests.get(health_url).ok

    with process:
        try:
            eventually(healthy)
            yield
        finally:
            process.terminate()


@pytest.fixture
def ntfy(tmp_path, configure):
    """Its address. Only the user `dibs` may use it."""
    configure(outbound_allow=["127.0.0.1"])
    address, config = free_address(), tmp_path / "server.yml"
    config.write_text(f"listen-http: {address}\nauth-file: {tmp_path}/users.db\nauth-default-access: deny-all\n")
    with serving(run("ntfy", "serve", "--config", config, home=tmp_path), f"http://{address}/v1/health"):
        add_user = ("user", "--config", config, "add", "--role=admin", "dibs")
        assert run("ntfy", *add_user, home=tmp_path, NTFY_PASSWORD="p@ss").wait() == 0
        yield address


@pytest.fixture
def mailpit(tmp_path, configure):
    """Its API's address."""
    web, smtp = free_address(), free_address()
    options = ("--listen", web, "--smtp", smtp, "--disable-version-check", "--smtp-disable-rdns")
    process = run(
        "mailpit",
        *options,
        "--database",
        tmp_path / "mail.db",
        "--smtp-auth-allow-insecure",
        home=tmp_path,
        MP_SMTP_AUTH="dibs:p@ss",
    )
    configure(smtp_url=f"smtp://dibs:p%40ss@{smtp}", url="https://dibs.example.org")
    with serving(process, f"http://{web}/readyz"):
        yield f"http://{web}/api/v1"


def messages_at(ntfy):
    reply = requests.get(f"http://{ntfy}/alerts/json?poll=1", auth=("dibs", "p@ss"))
    return [json.loads(line) for line in reply.content.splitlines()]


def test_a_protected_ntfy_topic_shows_a_question(team, owner, ask, ntfy):
    owner.create_webhook(url=f"http://dibs:p%40ss@{ntfy}/alerts", format="ntfy")
    item = ask("Ça va? 😀", options=["Oui", "Non"], by=team.agent("Zoë & co"))
    deliver_all(team)
    (message,) = messages_at(ntfy)
    assert (message["title"], message["message"]) == ("Zoë & co asks about T-1", "Ça va? 😀\n• Oui\n• Non")
    assert (message["click"], message["priority"]) == (f"http://localhost:7420/inbox/{item}?workspace={team.id}", 4)


def test_the_longest_question_stays_a_message_and_not_an_attachment(team, owner, ask, ntfy):
    owner.create_webhook(url=f"http://dibs:p%40ss@{ntfy}/alerts", format="ntfy")
    ask("😀" * 500, options=[f"{n}" + "😀" * 199 for n in range(10)])
    deliver_all(team)
    (message,) = messages_at(ntfy)
    assert message["message"].startswith("😀" * 500) and "attachment" not in message


def test_ntfys_refusal_shows_in_the_log(team, owner, ask, ntfy):
    hook = owner.create_webhook(url=f"http://{ntfy}/alerts", format="ntfy")["webhook"]
    ask()
    deliver_all(team)
    assert "403" in owner.list_deliveries(webhookId=hook["id"])["deliveries"][0]["detail"]


def test_mailpit_reads_a_digest_and_its_unsubscribe_header(team, owner, ask, mailpit, clock):
    item = ask("Ça va? <b>😀</b>", by=team.agent("Zoë"))
    deliver_all(team)
    clock.advance(minutes=21)
    deliver_all(team)
    mail = requests.get(f"{mailpit}/message/latest").json()
    assert (mail["Subject"], mail["To"][0]["Address"]) == ("[Workshop] Zoë asks about T-1", owner.email)
    assert "Ça va? <b>😀</b>" in mail["Text"] and "Ça va? &lt;b&gt;😀&lt;/b&gt;" in mail["HTML"]
    assert f"https://dibs.example.org/inbox/{item}" in mail["HTML"]
    unsubscribe = mail["ListUnsubscribe"]
    assert (unsubscribe["Errors"], unsubscribe["HeaderPost"]) == ("", "List-Unsubscribe=One-Click")
    assert unsubscribe["Links"][0].startswith("https://dibs.example.org/unsubscribe/")
