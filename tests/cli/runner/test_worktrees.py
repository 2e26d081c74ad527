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
    assert not shelf.tidy(ignored) and not shelf.tidy(detached)


def test_a_worktree_that_was_deleted_by_hand_is_made_again(shelf):
    first = shelf.worktree_for("T-1", "Menu", None)
    shutil.rmtree(first.path)
    assert shelf.worktree_for("T-1", "Menu", first.branch) == first
