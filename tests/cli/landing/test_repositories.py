"""Landing in repositories that have more than plain files: submodules, LFS, hooks, signing and build output."""

import os
import shutil
import subprocess

import pytest

from tests.cli.landing.clones import Clone, add_origin, commit_on, landed
from tests.cli.runner.test_patches import Plan, commit_files
from tests.cli.terminal import git
from tests.worker import eventually


@pytest.fixture
def plan(dibs, repository, team, tmp_path):
    return Plan(dibs, team, tmp_path)


def drain(dibs, *options):
    return dibs.finish(dibs.start("land", "--drain", *options))


def add_hook(git_folder, name, script):
    (hook := git_folder / "hooks" / name).write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)
    return hook


def test_what_a_bad_patch_built_fails_no_other_check_and_caches_stay(dibs, team, agent, repository, tmp_path):
    commit_files(repository, **{".gitignore": "dist/\nnode_modules/\n"})
    clone = Clone(team, agent, repository, "local")
    good, bad = clone.patch(good="1"), clone.patch(bad="1")
    install = f"test -d node_modules || (mkdir node_modules; echo >> {tmp_path}/installs)"
    drain(dibs, "--land=local", f"--setup={install}", "--check=mkdir -p dist; cp bad dist; test ! -e dist/bad")
    assert (landed(repository), team.state(bad), team.inbox()) == ([good], "todo", [])
    assert (tmp_path / "installs").read_text() == "\n"


def test_origin_may_be_a_relative_path(dibs, team, agent, repository):
    origin = add_origin(repository)
    git("remote", "set-url", "origin", os.path.relpath(origin, repository))
    task = Clone(team, agent, repository, "push").patch(one="1")
    drain(dibs, "--land=push")
    assert landed(origin) == [task]


def test_a_landed_branch_is_deleted_at_origin_unless_it_has_more(dibs, team, agent, repository):
    origin = add_origin(repository)
    clone = Clone(team, agent, repository, "push")
    plain, added_to = clone.patch(one="1"), clone.patch(two="1")
    git("push", "origin", f"{commit_on(repository, clone.heads[added_to], more='1')}:dibs/{added_to}-1")
    git("push", "origin", "main:refs/heads/dibs/T-10-another-task", "main:refs/heads/mine")
    drain(dibs, "--land=push")
    branches = git("for-each-ref", "--format=%(refname:short)", cwd=origin).split()
    assert (landed(origin), branches) == ([plain, added_to], ["dibs/T-10-another-task", "dibs/T-2-1", "main", "mine"])

    git("config", "receive.denyDeletes", "true", cwd=origin)
    kept = clone.patch(three="1")
    drain(dibs, "--land=push")
    assert team.state(kept) == "done" and git("rev-parse", f"dibs/{kept}-1", cwd=origin) == clone.heads[kept]


def test_patches_that_move_a_submodule_are_checked_with_it_and_land_in_turn(plan, team, repository, tmp_path):
    git("init", library := tmp_path / "library")
    for version in "123":
        commit_files(library, version=version)
        git("tag", f"v{version}", cwd=library)
    git("-c", "protocol.file.allow=always", "submodule", "add", library, "the library")
    git("checkout", "v1", cwd=repository / "the library")
    commit_files(repository, wanted="1")
    move = "git -C 'the library' checkout -q v{0}; printf {0} > wanted".format
    first = plan.task(move(2))
    second = plan.task(move(3), dependsOn=[first])
    output = plan.drain("--land=local", "--check=cmp wanted 'the library/version'")
    assert landed(repository) == [first, second], output
    assert (repository / "the library/version").read_text() == "1"


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed.")
def test_an_lfs_file_is_checked_and_landed_by_another_clone(plan, dibs, team, repository, monkeypatch):
    git("lfs", "install")
    git("lfs", "track", "*.bin")
    commit_files(repository)
    origin, other = add_origin(repository), repository.with_name("other")
    git("clone", origin, other)
    task = plan.task("echo Weights > model.bin", needsReview=True)
    options = ("--land=push", "--check=grep Weights model.bin")
    plan.drain(*options)
    team.owner.resolve_item(itemId=team.inbox()[0]["id"], verdict="accept")
    monkeypatch.chdir(other)
    drain(dibs, *options)
    git("clone", origin, fresh := repository.with_name("fresh"))
    assert (landed(origin), (fresh / "model.bin").read_text()) == ([task], "Weights\n")


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="OpenSSH is not installed.")
def test_a_merge_is_signed_and_waits_for_a_hook_that_refuses_it(dibs, team, agent, repository, tmp_path):
    task = Clone(team, agent, repository, "local").patch(one="1")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    settings = {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": tmp_path / "key", "merge.ff": "only"}
    for name, value in settings.items():
        git("config", name, value)
    hook = add_hook(repository / ".git", "commit-msg", "echo Not on a Friday; exit 1")
    lander = dibs.start("land", "--drain", "--land=local")
    eventually(lambda: "Not on a Friday" in team.owner.fetch(id=task)["patch"]["landing"]["waitsFor"])
    hook.unlink()
    dibs.finish(lander)
    assert landed(repository) == [task] and "BEGIN SSH SIGNATURE" in git("cat-file", "commit", "main")


@pytest.mark.parametrize("land", ["local", "push"])
def test_odd_names_of_trunks_branches_and_files_land(plan, team, repository, land):
    trunk = "rel/größe#1$(x)"
    git("switch", "--create", trunk)
    git("tag", trunk)
    git("config", "--global", "status.showUntrackedFiles", "no")
    where = add_origin(repository) if land == "push" else repository
    names = r"""./-rf ':(top)*' 'a "b"' "$(printf 'new\nline')" "$(printf 'caf\351')" """
    task = plan.task(f"git switch -qc 'a+b;c/é'; touch {names}", title="# -m 'Größe' `x`")
    output = plan.drain(f"--land={land}", f"--trunk={trunk}", f"--check=ls {names} > listing")
    assert team.state(task) == "done", output
    assert len(git("ls-tree", f"refs/heads/{trunk}", cwd=where).splitlines()) == 5
