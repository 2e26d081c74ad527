import shutil

import pytest

from app.cli.runner.cleanup import noting_generated, remove_if_saved
from app.cli.runner.repository import Repository
from app.cli.runner.worktrees import branch_name, open_worktree, put_on_branch
from tests.cli.terminal import git


@pytest.fixture
def checkout(repository):
    return Repository.around(repository, {})


def commit_in(worktree):
    git("commit", "--allow-empty", "--message=Work", cwd=worktree.path)
    return worktree.head()


@pytest.mark.parametrize(
    "title, name",
    [
        ("Ändere die Größe", "andere-die-grosse"),
        ("Fix the café’s menu, then the rest", "fix-the-cafes-menu-then"),
        ("Исправить меню", "исправить-меню"),
        ("メニューを直す" * 9, "メニューを直すメニューを直すメニュ"),
        ("../~^:?*[ @{ x.lock", "x-lock"),
    ],
)
def test_a_branch_is_named_readably_after_its_title(title, name):
    assert branch_name("T-1", title) == f"dibs/T-1-{name}"


@pytest.mark.parametrize("earlier", ["main", "in-use", "--detach", "../..", "gone", "main^{tree}"])
def test_a_reported_branch_that_is_not_the_tasks_to_take_is_left_alone(checkout, earlier):
    git("switch", "--create", "in-use")
    assert open_worktree(checkout, "T-1", "Menu", earlier).branch == "dibs/T-1-menu"


def test_another_agents_branch_is_carried_on_even_from_the_remote(checkout):
    commit = git("commit-tree", "-m", "Theirs", "-p", "HEAD", "HEAD^{tree}")
    git("update-ref", "refs/remotes/origin/fix/menu", commit)
    worktree = open_worktree(checkout, "T-1", "Menu", "fix/menu")
    assert (worktree.branch, worktree.head()) == ("fix/menu", commit)


def test_an_ignored_file_or_a_commit_on_no_branch_keeps_its_worktree(checkout, repository):
    (repository / ".git/info/exclude").write_text("report.pdf\n")
    ignored, detached = open_worktree(checkout, "T-1", ""), open_worktree(checkout, "T-2", "")
    (ignored.path / "report.pdf").touch()
    git("switch", "--detach", cwd=detached.path)
    assert "report.pdf" in remove_if_saved(checkout, ignored) and "no branch" in remove_if_saved(checkout, detached)
    assert (ignored.path / "report.pdf").exists() and detached.path.exists()


def test_caches_alone_do_not_keep_a_worktree(checkout, repository):
    (repository / ".git/info/exclude").write_text("node_modules\n*.pyc\n/target/\n.venv\n")
    worktree = open_worktree(checkout, "T-1", "")
    for name in ("web/node_modules/left/pad.js", "app/__pycache__/a.pyc", "target/CACHEDIR.TAG", ".venv/pyvenv.cfg"):
        (worktree.path / name).parent.mkdir(parents=True)
        (worktree.path / name).touch()
    assert remove_if_saved(checkout, worktree) is None and not worktree.path.exists()


def test_what_setup_made_keeps_a_worktree_only_once_the_command_has_added_to_it(checkout, repository):
    (repository / ".git/info/exclude").write_text("dist/\n")
    untouched, added_to = open_worktree(checkout, "T-1", ""), open_worktree(checkout, "T-2", "")
    for worktree in (untouched, added_to):
        with noting_generated(worktree):
            (worktree.path / "dist").mkdir()
            (worktree.path / "dist/app.js").touch()
    (added_to.path / "dist/report.pdf").touch()
    with noting_generated(added_to):  # The check.
        pass
    assert remove_if_saved(checkout, untouched) is None and "dist/" in remove_if_saved(checkout, added_to)


def test_rework_goes_on_from_a_branch_that_its_reviewer_has_checked_out(checkout):
    first = open_worktree(checkout, "T-1", "Menu")
    commit = commit_in(first)
    remove_if_saved(checkout, first)
    git("switch", first.branch)
    second = open_worktree(checkout, "T-1", "Menu", first.branch)
    assert (second.branch, second.head()) == ("dibs/T-1-menu-2", commit)


def test_two_tasks_that_report_one_branch_never_share_a_worktree(checkout):
    first = open_worktree(checkout, "T-1", "Menu")
    second = open_worktree(checkout, "T-2", "Footer", first.branch)
    assert (second.path.name, second.branch) == ("T-2", "dibs/T-2-footer")


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("leave", ["status", "switch --detach", "switch --create mine", "branch --move mine"])
def test_the_next_run_has_the_commits_of_one_whose_runner_was_killed(checkout, leave, deleted):
    first = open_worktree(checkout, "T-1", "Menu")
    git(*leave.split(), cwd=first.path)
    commit = commit_in(first)
    if deleted:
        shutil.rmtree(first.path)
    second = open_worktree(checkout, "T-1", "Menu", first.branch)
    assert (second.path, second.head(), git("rev-parse", second.branch)) == (first.path, commit, commit)


def test_uncommitted_work_is_found_after_the_repository_was_renamed(checkout, repository):
    first = open_worktree(checkout, "T-1", "Menu")
    (first.path / "draft").touch()
    renamed = Repository.around(repository.rename(repository.with_name("renamed")), {})
    assert open_worktree(renamed, "T-1", "Menu", first.branch).uncommitted() == ["draft"]
    assert renamed.clone_id == checkout.clone_id


def test_work_never_goes_on_on_the_trunk(checkout):
    git("switch", "--create", "elsewhere")
    worktree = open_worktree(checkout, "T-1", "Menu")
    git("switch", "main", cwd=worktree.path)
    assert put_on_branch(checkout, "T-1", "Menu", worktree.path) == "dibs/T-1-menu"
    assert commit_in(worktree) != git("rev-parse", "main")
