import subprocess

from tests.cli.terminal import git


def test_the_fence_holds_in_a_worktree_and_after_husky_installs_again(
    dibs, repository, team, owner, tmp_path, monkeypatch
):
    def install_as_husky_does():
        (hooks := repository / ".husky/_").mkdir(parents=True, exist_ok=True)
        (hooks / ".gitignore").write_text("*")
        (hooks / "pre-push").write_text(f"#!/bin/sh\ncat > {tmp_path}/refs\n")
        (hooks / "pre-push").chmod(0o755)
        git("config", "core.hooksPath", ".husky/_")

    def push(folder):
        return subprocess.run(["git", "push", tmp_path / "remote", "HEAD"], cwd=folder, capture_output=True, text=True)

    git("init", "--bare", tmp_path / "remote")
    git("worktree", "add", worktree := tmp_path / "other")
    install_as_husky_does()
    before = (repository / ".git/config").read_text()
    dibs("connect", "git")
    assert "Nothing to change" in dibs("connect", "git")
    install_as_husky_does()
    monkeypatch.chdir(worktree)
    dibs("start", task := team.task())
    owner.force_release(id=task, reason="Stop")
    assert "lost its lease on T-1" in push(worktree).stderr
    assert push(repository).returncode == 0 and "refs/heads/main" in (tmp_path / "refs").read_text()
    dibs("connect", "git", "--remove")
    assert (repository / ".git/config").read_text() == before
