import socket

import pytest

from tests.cli.terminal import Terminal, git


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("home", "work"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "home"


@pytest.fixture
def terminal(home):
    terminal = Terminal()
    yield terminal
    terminal.close()


@pytest.fixture
def dibs(server, agent, terminal, monkeypatch):
    """A terminal that has the agent's token."""
    monkeypatch.setenv("DIBS_URL", server.url)
    monkeypatch.setenv("DIBS_TOKEN", agent.token)
    return terminal


@pytest.fixture
def repository(home, tmp_path):
    (home / ".gitconfig").write_text("[user]\nname = Agent\nemail = agent@example.com\n")
    git("init", "--quiet", "--initial-branch=main")
    git("commit", "--allow-empty", "--message=Begin")
    return tmp_path / "work"


@pytest.fixture
def nowhere():
    """An address that is ours, where nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
