"""An invitation outlives whatever the mail server does."""

import re
import socket

from app.http.pages.accounts import invitation_mail
from tests.accounts.visiting import Visitor, new_email


def invite(owner):
    return Visitor(owner).post("/settings/people/invitations", email=new_email(), role="member").text


def test_the_link_is_shown_though_the_mail_server_hangs_or_refuses(team, owner, configure, monkeypatch):
    monkeypatch.setattr(invitation_mail, "WAIT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        configure(smtp_url=f"smtp://127.0.0.1:{silent.getsockname()[1]}")
        slow = invite(owner)
        team.task("Saved while the mail is still waiting")
    monkeypatch.setattr(invitation_mail, "WAIT_SECONDS", 30)
    refused = invite(owner)
    assert ("has not taken it yet" in slow, "It was not mailed." in refused) == (True, True)
    for page in (slow, refused):
        assert Visitor().get(re.search(r'id="link">https?://[^/]+([^<]+)', page)[1]).status_code == 200
