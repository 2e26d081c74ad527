"""What is removed from a clone once a task has landed, and what never is."""

import shutil

import pytest

from app.cli import private
from tests.cli.landing.clones import commit_on
from tests.cli.runner.test_patches import commit_files
from tests.cli.terminal import git


def branches():
    return git("for-each-ref", "--format=%(refname:short)", "refs/heads/dibs/").split()


@pytest.fixture
def left_in_worktree(clone, repository):
    def task(name):
        task = clone.patch(**{name: "1"})
        git("worktree", "add", folder := repository / ".dibs" / task, f"dibs/{task}-1")
        return folder

    return task


def test_a_landed_tasks_branch_and_worktree_go_unless_they_hold_more(left_in_worktree, dibs, repository):
    commit_files(repository, **{".gitignore": "report\n"})
    clean, deleted, ignored, untracked, further = map(left_in_worktree, "abcde")
    shutil.rmtree(deleted)
    (ignored / "report").write_text("Mine")
    (untracked / "notes").write_text("Mine")
    commit_files(further, more="Mine")
    said = dibs.finish(dibs.start("land", "--drain", "--land=local"))
    assert branches() == [f"dibs/{folder.name}-1" for folder in (ignored, untracked, further)]
    assert not clean.exists() and len(git("worktree", "list").splitlines()) == 4
    assert {path.read_text() for path in (ignored / "report", untracked / "notes", further / "more")} == {"Mine"}
    assert ".dibs/T-3, .dibs/T-4, .dibs/T-5" in said and not list(repository.glob(".dibs/T-*.lock"))


def test_a_branch_stays_while_it_is_in_use_unfinished_or_the_only_copy_of_a_commit(clone, land, team, repository):
    gone, running, checked_out, squashed = (clone.patch(**{name: "1"}) for name in "abcd")
    git("branch", f"dibs/{gone}-first-try", commit_on(repository, "main", idea="1"))
    git("branch", f"dibs/{(unfinished := team.task())}-1")
    git("branch", "dibs/T-999-mine")
    git("worktree", "add", repository.with_name("reading"), f"dibs/{checked_out}-1")
    commit_files(repository, d="1")
    with private.locked(clone.repository.task_lock(running)):
        land()
    kept = [f"dibs/{task}-1" for task in (running, checked_out, squashed, unfinished)]
    assert team.state(squashed) == "done" and branches() == [f"dibs/{gone}-first-try", *kept, "dibs/T-999-mine"]


def test_a_worktree_stays_for_an_ignored_file_inside_a_submodule(left_in_worktree, land, repository, tmp_path):
    git("clone", repository, library := tmp_path / "library")
    commit_files(library, **{".gitignore": "report\n__pycache__\n"})
    git("-c", "protocol.file.allow=always", "submodule", "add", library, "the library")
    git("commit", "-m", "Add the library")
    git("config", "--global", "protocol.file.allow", "always")
    cached, ignored = map(left_in_worktree, "ab")
    for folder, name in ((cached, "__pycache__"), (ignored, "report")):
        git("-C", folder, "submodule", "update", "--init")
        (folder / "the library" / name).write_text("Mine")
    land()
    assert not cached.exists() and (ignored / "the library" / "report").read_text() == "Mine"
