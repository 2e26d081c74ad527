"""The user's checkout, in which the runner was started."""

import re
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import click

from app.cli import private
from app.cli.git import ask_git, git
from app.cli.landing.origin import fetch_branch
from app.cli.patches.commits import without_credentials
from app.cli.runner.config import Config, Flags, load_config

# For `git merge-tree --write-tree`, which tries a merge without a worktree.
OLDEST_GIT = (2, 38)


@dataclass(frozen=True)
class Repository:
    root: Path
    subfolder: str
    config: Config
    clone_id: str
    """Tells this clone from others of the same origin, and outlasts a rename of its folder."""

    @classmethod
    def around(cls, folder: Path, flags: Flags) -> "Repository | None":
        if (top := ask_git(folder, "rev-parse", "--show-toplevel")) is None:
            if given := next((key for key, values in flags.items() if values), None):
                raise click.UsageError(f"--{given} needs a git repository. Start the runner inside one.")
            return None
        root = Path(top)
        version = git(root, "version")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
            raise click.ClickException(f"The runner needs git 2.38 or later, and this is {version}. Upgrade git.")
        if ask_git(root, "rev-parse", "--verify", "HEAD") is None:
            raise click.ClickException("This repository has no commit to branch from. Make a first commit.")
        repository = cls(root, git(folder, "rev-parse", "--show-prefix"), load_config(root, flags), _clone_id(root))
        repository.worktrees.mkdir(exist_ok=True)
        (repository.worktrees / ".gitignore").write_text("*\n")
        repository._reconnect_worktrees()
        return repository

    @property
    def worktrees(self) -> Path:
        return self.root / ".dibs"

    @property
    def worktrees_lock(self) -> Path:
        """It is held while a worktree or its branch is made or removed."""
        return self.worktrees / "lock"

    def task_lock(self, task: str) -> Path:
        """It is held for as long as a run works in the task's worktree."""
        return self.worktrees / f"{task}.lock"

    def remotes(self) -> list[str]:
        """Each address as it is written, and as `insteadOf` rewrites it."""
        written = (ask_git(self.root, "config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
        urls = [line.partition(" ")[2] for line in written]
        urls += re.findall(r"\t(.+) \((?:fetch|push)\)", git(self.root, "remote", "--verbose"))
        return list(dict.fromkeys(map(without_credentials, urls)))

    def trunk_tips(self) -> list[str]:
        """The trunk that patches land on, as last fetched. With landing off, that may be here or at origin."""
        here, at_origin = "refs/heads", "refs/remotes/origin"
        places = {"off": (here, at_origin), "local": (here,)}.get(self.config.land, (at_origin,))
        refs = [f"{place}/{self.config.trunk}" for place in places if self.config.trunk]
        tips = (ask_git(self.root, "show-ref", "--verify", "--hash", ref) for ref in refs)
        return list(dict.fromkeys(filter(None, tips)))

    def starting_point(self) -> str:
        """The commit that a new task's branch starts from: the trunk's tip as it is now, unless landing is off."""
        if self.config.lands_at_origin:
            return fetch_branch(self.root, str(self.config.trunk))
        ref = "HEAD" if self.config.land == "off" else f"refs/heads/{self.config.trunk}"
        return git(self.root, "rev-parse", "--verify", ref)

    def _reconnect_worktrees(self) -> None:
        """Git links a worktree and its repository by absolute paths, which a rename of the folder breaks."""
        for link in self.worktrees.glob("*/.git"):
            if link.is_file() and ask_git(link.parent, "rev-parse", "--git-dir") is None:
                ask_git(self.root, "worktree", "repair", str(link.parent))


def _clone_id(root: Path) -> str:
    path = root / git(root, "rev-parse", "--git-common-dir") / "dibs-clone-id"
    with private.locked(path.with_suffix(".lock")):
        if not (path.exists() and path.read_text().strip()):
            path.write_text(uuid4().hex)
        return path.read_text().strip()
