"""`dibs init`, in repositories of several kinds."""

import json
import shlex
import tomllib

import pytest

from app.cli.init import command
from app.cli.init.proposal import propose
from tests.cli.terminal import DIBS, git

SCRIPTS = json.dumps({"scripts": {"test": "vitest run", "lint": "eslint ."}})


def commit(repository, files):
    for name, text in files.items():
        (repository / name).parent.mkdir(exist_ok=True)
        (repository / name).write_text(text)
    git("add", "--all")
    git("commit", "--message=Add files")


def written(repository):
    return tomllib.loads((repository / "dibs.toml").read_text())


@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        ({"uv.lock": 'name = "pytest"\n', "requirements.txt": ""}, ["uv sync"], ["uv run pytest"]),
        (
            {"package.json": "\ufeff" + SCRIPTS, "pnpm-lock.yaml": ""},
            ["pnpm install --frozen-lockfile"],
            ["pnpm run lint", "pnpm run test"],
        ),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}', "package-lock.json": ""}, ["npm ci"], []),
        ({"package.json": "[", "yarn.lock": "__metadata:\n"}, ["yarn install --immutable"], []),
        ({"go.mod": "", "Makefile": "test: build\n\tgo test\n"}, ["go mod download"], ["make test"]),
        ({"Makefile": "check:\n\tlint\ntest:\n\tt\n"}, [], ["make check", "make test"]),
        ({"Makefile": "test:\n\tt\ncheck: lint test\n"}, [], ["make check"]),
        ({"Cargo.toml": "", "Makefile": "test := 1\n", ".ci/run": ""}, ["cargo fetch"], ["sh .ci/run"]),
        ({"docs/package.json": SCRIPTS, "docs/a.sln": ""}, [], []),
    ],
)
def test_setup_and_check_are_proposed_from_committed_files(repository, files, setup, check):
    commit(repository, files)
    (repository / "mix.exs").touch()
    proposed = propose(repository)
    assert (list(proposed["setup"]), list(proposed["check"])) == (setup, check)


def test_running_it_twice_changes_only_what_a_flag_names(dibs, repository, owner):
    commit(repository, {"Cargo.toml": "", ".github/ci.yml": ""})
    git("remote", "add", "origin", "https://secret@example.com/us/menu.git")
    git("switch", "--create", "my-idea")
    assert "\n  dibs run -- " in dibs("init")
    assert written(repository) == {
        "trunk": "main",
        "setup": "cargo fetch",
        "check": "cargo test",
        "review": [".github/**"],
        "land": "off",
    }
    edited = "# Ours.\r\ncheck = 'true'\r\n"
    (repository / "dibs.toml").write_bytes(edited.encode())
    git("remote", "set-url", "origin", "git@example.com:us/menu")
    assert "Kept dibs.toml" in dibs("init")
    assert (repository / "dibs.toml").read_bytes().decode() == edited
    dibs("init", "--setup", 'echo "a\\b"')
    assert written(repository) == {"check": "true", "setup": 'echo "a\\b"'}
    (project,) = owner.list_projects()["projects"]
    assert (project["name"], project["repo"], project["needsReview"]) == (
        "work",
        "https://example.com/us/menu.git",
        True,
    )


def test_at_a_terminal_the_proposal_can_be_changed(dibs, repository, owner, monkeypatch):
    monkeypatch.setattr(command, "_has_terminal", lambda: True)
    owner.create_project(name="Other")
    commit(repository, {"go.mod": ""})
    said = dibs("init", "--project", "Our menu", input="n\n\n-\nmake all\noff\nn\n")
    assert written(repository) == {"trunk": "main", "check": "make all", "land": "off"}
    assert "dibs run --project 'Our menu' -- " in said and "need no review" in said


def test_a_fork_is_told_to_name_the_project_whose_tasks_it_would_otherwise_skip(dibs, repository, owner):
    owner.create_project(name="Menu", repo="https://example.com/them/menu")
    git("remote", "add", "origin", "https://example.com/me/menu")
    assert "dibs run --project Menu -- " in dibs("init", "--project", "Menu")


def test_a_refusal_names_the_fix_and_writes_nothing(dibs, repository, owner, home, monkeypatch):
    assert "no such branch" in dibs("init", "--trunk", "develop", code=1)
    assert "no remote named origin" in dibs("init", "--land", "push", code=1)
    owner.create_project(name="Work", repo="https://example.com/them/work")
    assert "--project" in dibs("init", code=1)
    assert not (repository / "dibs.toml").exists()
    monkeypatch.chdir(home)
    assert "git init" in dibs("init", code=1)


def test_it_signs_in_and_the_lines_that_it_prints_land_a_first_patch(
    terminal, repository, server, owner, new_page, monkeypatch
):
    commit(repository, {"plan.md": "- [ ] Write the menu\n"})
    monkeypatch.setenv("DIBS_URL", server.url)
    monkeypatch.delenv("DIBS_TOKEN", raising=False)
    process = terminal.start("init", "--land", "local", "--check", "test -s menu", "--no-needs-review", "--no-browser")
    page = owner.sign_in(new_page(), server)
    page.goto(next(line for line in process.stdout if line.startswith("http")))
    page.get_by_role("button", name="Allow").click()
    importing, running = (shlex.split(line)[1:] for line in terminal.finish(process).splitlines()[-2:])

    terminal(*importing)
    script = f"echo Soup > menu && {DIBS} complete Done."
    terminal.finish(terminal.start(*running[: running.index("--")], "--drain", "--", "sh", "-c", script))
    assert git("show", "main:menu") == "Soup"
    assert owner.fetch(id="T-1")["state"] == "done"
