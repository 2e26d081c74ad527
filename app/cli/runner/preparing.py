"""What a checkout has and a bare `git worktree add` lacks: submodules, LFS files, hooks and ignored settings."""

import shutil
from pathlib import Path

from app.cli.failures import Json
from app.cli.git import GitFailed, ask_git, git
from app.cli.runner.dependencies import missing
from app.cli.runner.repository import Repository
from app.cli.runner.worktrees import Worktree


def copied_paths(repository: Repository) -> list[Path]:
    """What `copy` matches in the user's checkout, relative to it."""
    root = repository.root
    found = {path.relative_to(root) for pattern in repository.config.copy for path in root.glob(pattern)}
    return sorted(path for path in found if path.parts[0] not in (".dibs", ".git"))


def copied_files(repository: Repository) -> list[Path]:
    paths = (repository.root / path for path in copied_paths(repository))
    return [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]


def ignored_hooks(repository: Repository) -> list[Path]:
    """Husky keeps git's hooks in an ignored folder of the checkout, without which a worktree would run none."""
    settings = (ask_git(repository.root, "config", "--type=path", "--get-all", "core.hooksPath") or "").splitlines()
    folders = [Path(each) for each in settings if each and not Path(each).is_absolute() and ".." not in each]
    inside = [each for each in folders if each.parts[:1] != (".git",) and (repository.root / each).is_dir()]
    return [each for each in inside if not git(repository.root, "ls-files", "--", f":(literal){each}")]


def copy_in(repository: Repository, worktree: Worktree, paths: list[Path]) -> None:
    """A file that is there already is an earlier run's, and stays. A link's target is copied, not the link."""
    for path in paths:
        source, target = repository.root / path, worktree.path / path
        # The task's commits may have made a folder on the way a link to somewhere else.
        escapes = not target.resolve().is_relative_to(worktree.path.resolve())
        if target.exists() or target.is_symlink() or escapes or not source.exists():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True)
        else:
            shutil.copy2(source, target)


def check_out_submodules(repository: Repository, worktree: Worktree) -> list[Json]:
    """Returns entries for `missingCode`."""
    if not (worktree.path / ".gitmodules").exists():
        return []
    try:
        _check_out_submodules(worktree.path, repository.root)
    except GitFailed as error:
        return [missing(None, "submodules", f"Not every submodule could be checked out: {str(error)[:500]}")]
    return []


def _check_out_submodules(folder: Path, users_folder: Path) -> None:
    listed = ask_git(folder, "config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$") or ""
    for entry in listed.split("\0")[:-1]:
        key, _, path = entry.partition("\n")
        url_key, users_copy = key.removesuffix("path") + "url", users_folder / path
        update = ("submodule", "--quiet", "update", "--checkout", "--", f":(literal){path}")
        # The user's own copy needs no network, and has commits that they have not pushed yet.
        inside = users_copy.resolve().is_relative_to(users_folder.resolve())
        if inside and (users_copy / ".git").exists() and not (folder / path / ".git").exists():
            ask_git(folder, "-c", f"{url_key}={users_copy}", "-c", "protocol.file.allow=always", *update)
            if (folder / path / ".git").exists() and (url := ask_git(users_copy, "config", "remote.origin.url")):
                git(folder / path, "remote", "set-url", "origin", url)
        git(folder, *update[:3], "--init", *update[3:])
        if (folder / path / ".gitmodules").exists():
            _check_out_submodules(folder / path, users_copy)


def fetch_lfs_files(worktree: Worktree) -> list[Json]:
    """Git's filter usually has done this. Returns entries for `missingCode`."""
    attributes = ask_git(worktree.path, "grep", "--files-with-matches", "filter=lfs", "--", ":(glob)**/.gitattributes")
    if not attributes:
        return []
    try:
        for command in ("checkout", "pull"):
            if _lfs_pointers(worktree):
                git(worktree.path, "lfs", command)
        pointers, why = _lfs_pointers(worktree), "Run `git lfs install` and `git lfs pull`."
    except GitFailed as error:
        return [missing(None, "lfs", f"Files kept in Git LFS may be only pointers here: {str(error)[:500]}")]
    return [missing(None, "lfs", f"These files are only Git LFS pointers here. {why}", pointers)] if pointers else []


def _lfs_pointers(worktree: Worktree) -> list[str]:
    rows = (line.split(" ", 2) for line in git(worktree.path, "lfs", "ls-files").splitlines())
    return [path for _, mark, path in rows if mark == "-"]
