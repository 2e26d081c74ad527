import shutil

import pytest

from app.cli.runner.worktrees import Repository
from tests.cli.terminal import git


@pytest.fixture
def shelf(repository):
    return Repository.around(repository)


@pytest.mark.parametrize("earlier", ["main", "in-use", "--detach", "../..", "gone", "main^{tree}"])
def test_a_reported_branch_that_is_not_the_tasks_to_take_is_left_alone(shelf, earlier):
    git("switch", "--create", "in-use")
    assert shelf.worktree_for("T-1", "Fix the café’s menu", earlier).branch == "dibs/T-1-fix-the-caf-s-menu"


def test_another_agents_branch_is_carried_on_even_from_the_remote(shelf):
    commit = git("commit-tree", "-m", "Theirs", "-p", "HEAD", "HEAD^{tree}")
    git("update-ref", "refs/remotes/origin/fix/menu", commit)
    worktree = shelf.worktree_for("T-1", "Menu", "fix/menu")
    assert (worktree.branch, worktree.base, worktree.new_commits()) == ("fix/menu", commit, [])


def test_an_ignored_file_or_a_commit_on_no_branch_keeps_its_worktree(shelf, repository):
    (repository / ".git/info/exclude").write_text("report.pdf\n")
    ignored, detached = shelf.worktree_for("T-1", "", None), shelf.worktree_for("T-2", "", None)
    (ignored.path / "report.pdf").touch()
    git("switch", "--detach", cwd=detached.path)
    assert "report.pdf" in shelf.tidy(ignored) and "no branch" in shelf.tidy(detached)
    assert (ignored.path / "report.pdf").exists() and detached.path.exists()


def test_caches_alone_do_not_keep_a_worktree(shelf, repository):
    (repository / ".git/info/exclude").write_text("node_modules\n*.pyc\n/target/\n.venv\n")
    worktree = shelf.worktree_for("T-1", "", None)
    for name in ("web/node_modules/left/pad.js", "app/__pycache__/a.pyc", "target/CACHEDIR.TAG", ".venv/pyvenv.cfg"):
        (worktree.path / name).parent.mkdir(parents=True)
        (worktree.path / name).touch()
    assert shelf.tidy(worktree) is None and not worktree.path.exists()


def test_rework_goes_on_from_a_branch_that_its_reviewer_has_checked_out(shelf):
    first = shelf.worktree_for("T-1", "Menu", None)
    git("commit", "--allow-empty", "--message=Work", cwd=first.path)
    shelf.tidy(first)
    git("switch", first.branch)
    second = shelf.worktree_for("T-1", "Menu", first.branch)
    assert (second.branch, second.base) == ("dibs/T-1-menu-2", git("rev-parse", "HEAD"))


def test_two_tasks_that_report_one_branch_never_share_a_worktree(shelf):
    first = shelf.worktree_for("T-1", "Menu", None)
    second = shelf.worktree_for("T-2", "Footer", first.branch)
    assert (second.path.name, second.branch) == ("T-2", "dibs/T-2-footer")


def test_a_worktree_that_was_deleted_by_hand_is_made_again(shelf):
    first = shelf.worktree_for("T-1", "Menu", None)
    shutil.rmtree(first.path)
    assert shelf.worktree_for("T-1", "Menu", first.branch) == first
