import json

import pytest


def check(report, name):
    return next(each for each in report["checks"] if each["name"] == name)


def examine(dibs):
    """Whether a worker is up depends on other tests, so either exit code will do."""
    return json.loads(dibs.start("doctor", "--json").communicate()[0])


def test_it_covers_the_server_side_and_a_connected_client(dibs):
    dibs("connect", "claude")
    report = examine(dibs)
    assert {"server", "login", "worker", "mail", "push"} <= {each["name"] for each in report["checks"]}
    assert check(report, "Claude Code")["level"] == "ok"
    assert report["ok"] is all(each["ok"] for each in report["checks"])


def test_a_server_that_is_down_or_a_revoked_token_names_its_fix(dibs, nowhere, monkeypatch):
    monkeypatch.setenv("DIBS_TOKEN", "dibs_revoked")
    assert "dibs login" in check(dibs.json("doctor", code=1), "login")["message"]
    monkeypatch.setenv("DIBS_URL", nowhere)
    assert "dibs up" in check(dibs.json("doctor", code=1), "server")["message"]


@pytest.mark.parametrize(
    "old, new, found",
    [
        ('"Stop"', '"Halt"', "missing"),
        ("/dibs hook", "/moved/dibs hook", "is gone"),
        ("--url http", "--url https", "but its MCP server is"),
        ('"hooks": {', '"disableAllHooks": true, "hooks": {', "switched off"),
        ("{", "", "cannot be read"),
    ],
)
def test_hooks_that_would_not_work_are_a_problem(dibs, home, old, new, found):
    dibs("connect", "claude")
    path = home / ".claude/settings.json"
    path.write_text(path.read_text().replace(old, new))
    assert found in check(dibs.json("doctor", code=1), "Claude Code")["message"]
