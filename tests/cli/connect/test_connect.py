import json
import subprocess
import tomllib

import pytest

from app.cli.connect.json_settings import JsonSettings
from tests.cli.terminal import git

THEIR_HOOK = '{"matcher": "Edit", "hooks": [{"type": "command", "command": "make fmt"}]}'
THEIRS = {
    "claude": {
        ".claude.json": '{\n  "numStartups": 3,\n  "mcpServers": {\n    "other": {"command": "other"}\n  }\n}',
        ".claude/settings.json": f'{{\n    "hooks": {{\n        "PostToolUse": [{THEIR_HOOK}]\n    }}\n}}\n',
    },
    "codex": {
        ".codex/config.toml": '# Mine\nmodel = "large"  # for now\n\n[mcp_servers.other]\ncommand = "other"\n',
        ".codex/hooks.json": f'{{"hooks": {{"Stop": [{THEIR_HOOK}]}}}}',
    },
    "gemini": {".gemini/settings.json": '{\r\n  // Mine\r\n  "ui": {"theme": "Café"} // for now\r\n}\r\n'},
    "cursor": {".cursor/hooks.json": '{\n\t"version": 1,\n\t"hooks": {"stop": [{"command": "./notify.sh"}]}\n}\n'},
}


def files(home):
    return {str(path.relative_to(home)): path.read_bytes().decode() for path in home.rglob("*") if path.is_file()}


def lay_out(home, texts):
    for name, text in texts.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_bytes(text.encode())


@pytest.mark.parametrize("client", THEIRS)
@pytest.mark.parametrize("used_before", [True, False])
def test_connect_is_safe_to_repeat_and_remove_restores_every_byte(terminal, home, client, used_before):
    before = THEIRS[client] if used_before else {}
    lay_out(home, before)
    preview = terminal("connect", client, "--dry-run")
    assert "http://localhost:7420/api/mcp" in preview and files(home) == before
    terminal("connect", client)
    connected = files(home)
    assert f"hook {client} --url http://localhost:7420" in str(connected)
    assert connected[f".{client}/skills/dibs/SKILL.md"].startswith("---\nname: dibs\n")
    assert terminal("connect", client) == "Nothing to change.\n"
    terminal("connect", client, "--remove")
    assert files(home) == before


def test_a_token_is_private_unprinted_and_never_follows_a_new_address(terminal, home):
    lay_out(home, THEIRS["codex"])
    config = home / ".codex/config.toml"
    assert "dibs_secret" not in terminal("connect", "codex", "--token", "dibs_secret")
    assert config.stat().st_mode & 0o777 == 0o600
    assert terminal("connect", "codex") == "Nothing to change.\n"
    terminal("connect", "codex", "--url", "https://dibs.example.com/")
    assert tomllib.loads(config.read_text())["mcp_servers"]["dibs"] == {"url": "https://dibs.example.com/api/mcp"}
    assert len(json.loads((home / ".codex/hooks.json").read_text())["hooks"]["Stop"]) == 2


def test_a_hook_that_the_user_put_beside_ours_outlives_removal(terminal, home):
    terminal("connect", "claude")
    path = home / ".claude/settings.json"
    settings = JsonSettings(path.read_text())
    settings.put(("hooks", "Stop", 0, "hooks", 1), theirs := {"type": "command", "command": "say done"})
    path.write_text(settings.text)
    terminal("connect", "claude", "--remove")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


def test_linked_settings_stay_linked(terminal, home):
    lay_out(home, {"dotfiles/gemini.json": '{"ui": {}}', ".gemini/keep": ""})
    (home / ".gemini/settings.json").symlink_to(home / "dotfiles/gemini.json")
    terminal("connect", "gemini")
    assert "mcpServers" in json.loads((home / "dotfiles/gemini.json").read_text())


@pytest.mark.parametrize("broken", ['{"hooks": ', "[]", '{"hooks": []}', '{"hooks": {"Stop": "x"}}'])
def test_settings_that_cannot_be_read_stop_every_change(terminal, home, broken):
    lay_out(home, before := {".claude/settings.json": broken})
    assert ".claude/settings.json" in terminal("connect", "claude", code=1)
    assert files(home) == before


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers.other.command = "other"\nmodel = "large"\n',
        'mcp_servers = { other = { command = "other" } }\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.dibs-old]\ncommand = "b"\n',
        '\ufeffmodel = "large"\r\n# Mine\r\n',
    ],
)
def test_codex_settings_in_any_layout_keep_their_meaning_and_come_back_whole(terminal, home, text):
    lay_out(home, before := {".codex/config.toml": text})
    terminal("connect", "codex", "--token", "dibs_secret")
    expected, found = (tomllib.loads(each[".codex/config.toml"].lstrip("\ufeff")) for each in (before, files(home)))
    assert found["mcp_servers"].pop("dibs")["url"] == "http://localhost:7420/api/mcp"
    assert found == {"mcp_servers": {}} | expected
    terminal("connect", "codex", "--remove")
    assert files(home) == before


def test_a_comment_that_follows_our_table_is_kept(terminal, home):
    theirs = "# For work\n[profiles.work]\nmodel = 'large'\n"
    lay_out(home, {".codex/config.toml": f"[mcp_servers.dibs]\nurl = 'http://old/api/mcp'\n\n{theirs}"})
    terminal("connect", "codex")
    terminal("connect", "codex", "--remove")
    assert files(home) == {".codex/config.toml": theirs}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_neighbours_secret_is_not_printed_and_the_files_mode_is_kept(terminal, home, indent):
    settings = {"mcpServers": {"other": {"env": {"KEY": "s3cret"}}}, "key": "s3cret"}
    lay_out(home, {".gemini/settings.json": json.dumps(settings, indent=indent)})
    (path := home / ".gemini/settings.json").chmod(0o664)
    shown = terminal("connect", "gemini") + terminal("connect", "gemini", "--remove")
    assert shown.count("http://localhost:7420/api/mcp") == 2 and "s3cret" not in shown
    assert path.stat().st_mode & 0o777 == 0o664


def test_a_read_only_file_and_a_hook_that_is_switched_off_are_left_alone(terminal, home, repository):
    lay_out(home, {".claude/settings.json": "{}"})
    (home / ".claude/settings.json").chmod(0o444)
    before = files(home)
    assert "read-only" in terminal("connect", "claude", code=1) and files(home) == before
    (repository / ".git/hooks/pre-push").write_text("#!/bin/sh\nmake slow-checks\n")
    assert "switched off" in terminal("connect", "git", code=1)


def test_while_dibs_is_down_a_push_goes_by_the_last_known_deadline(dibs, repository, team, owner, nowhere):
    path = repository / ".git/dibs-lease.json"

    def push_while_down(code):
        held = json.loads(path.read_text())
        path.write_text(json.dumps(held | {"url": nowhere}))
        said = dibs("hook", "git", code=code)
        path.write_text(json.dumps(held))
        return said

    token = dibs.json("start", task := team.task())["leaseToken"]
    assert "is good until" in push_while_down(0)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"expiresAt": "2020-01-01T00:00:00Z"}))
    assert "Push refused" in push_while_down(4)
    dibs("progress", "--lease", token)
    push_while_down(0)
    owner.force_release(id=task, reason="Stop")
    dibs("progress", "--lease", token, code=4)
    push_while_down(4)


def test_a_push_is_refused_only_from_a_worktree_whose_lease_is_lost(dibs, repository, team, owner, tmp_path):
    git("init", "--bare", tmp_path / "remote")
    git("worktree", "add", tmp_path / "other")
    hook = repository / ".git/hooks/pre-push"
    hook.write_text(theirs := f"#!/bin/sh\ncat > {tmp_path}/refs\n")
    hook.chmod(0o755)
    dibs("connect", "git")

    def push(folder=repository):
        return subprocess.run(["git", "push", tmp_path / "remote", "HEAD"], cwd=folder, capture_output=True, text=True)

    dibs("start", task := team.task())
    assert push().returncode == 0
    assert "refs/heads/main" in (tmp_path / "refs").read_text()
    owner.force_release(id=task, reason="Stop")
    refused = push()
    assert refused.returncode and "lost its lease on T-1" in refused.stderr
    assert push(tmp_path / "other").returncode == 0
    dibs("release", "--lease", dibs.json("start", task)["leaseToken"])
    owner.start_task(id=task)
    assert push().returncode == 0
    dibs("connect", "git", "--remove")
    assert hook.read_text() == theirs


def test_a_token_under_geminis_other_key_for_the_address_is_kept(terminal, home):
    url, headers = "http://localhost:7420/api/mcp", {"Authorization": "Bearer dibs_secret"}
    lay_out(home, {".gemini/settings.json": json.dumps({"mcpServers": {"dibs": {"httpUrl": url, "headers": headers}}})})
    terminal("connect", "gemini", "--loop")
    entry = json.loads(files(home)[".gemini/settings.json"])["mcpServers"]["dibs"]
    assert entry == {"type": "http", "url": f"{url}/loop", "headers": headers}


def test_a_token_is_saved_clean_and_private_or_not_at_all(terminal, home):
    lay_out(home, before := {".cursor/mcp.json": "{}"})
    (path := home / ".cursor/mcp.json").chmod(0o644)
    for bad in ("", "Bearer dibs_secret"):
        assert "--token" in terminal("connect", "cursor", "--token", bad, code=2) and files(home) == before
    terminal("connect", "cursor", "--token", "dibs_secret\r")
    assert json.loads(path.read_text())["mcpServers"]["dibs"]["headers"] == {"Authorization": "Bearer dibs_secret"}
    assert path.stat().st_mode & 0o777 == 0o600
