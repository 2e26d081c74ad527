"""What a repository's files suggest for dibs.toml. Only committed files count, since a worktree has no others."""

import fnmatch
import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from app.cli.failures import Json
from app.cli.git import ask_git, git_entries
from app.cli.patches.commits import branch_tip, current_branch, default_branch

_USUAL_TRUNKS = ("main", "master", "trunk")
_PACKAGE_SCRIPTS = ("lint", "typecheck", "test")
# A patch that changes these could make its own check pass, or run with the secrets of CI.
_CI_FOLDERS = (".ci", ".circleci", ".forgejo", ".github")
_CI_FILES = (".gitlab-ci.yml",)


@dataclass(frozen=True)
class _Files:
    root: Path
    modes: dict[str, str]
    """By path: what is at the root, and one folder down."""

    @classmethod
    def committed(cls, root: Path) -> "_Files":
        entries = (entry.split("\t", 1) for entry in git_entries(root, "ls-tree", "-r", "-t", "-z", "HEAD"))
        return cls(root, {path: about.split()[0] for about, path in entries if path.count("/") <= 1})

    def matching(self, pattern: str) -> list[str]:
        return [path for path in fnmatch.filter(self.modes, pattern) if path.count("/") == pattern.count("/")]

    def text(self, path: str) -> str:
        return ask_git(self.root, "cat-file", "blob", f"HEAD:{path}") or ""

    def fits(self, entry: Json) -> bool:
        return all(map(self.matching, entry.get("has", ()))) and all(
            any(re.search(wanted, self.text(path), re.MULTILINE) for path in self.matching(pattern))
            for pattern, wanted in entry.get("says", {}).items()
        )


def propose(root: Path) -> dict[str, tuple[str, ...]]:
    files = _Files.committed(root)
    groups = tomllib.loads(Path(__file__).with_name("toolchains.toml").read_text(encoding="utf-8"))
    found = {name: entry for name, entries in groups.items() if (entry := next(filter(files.fits, entries), None))}
    checking = [found["own"]] if "own" in found else found.values()
    return {
        "trunk": tuple(filter(None, [_trunk(root)])),
        "setup": tuple(command for entry in found.values() for command in _commands(files, entry, "setup")),
        "check": tuple(command for entry in checking for command in _checks(files, entry)),
        "review": (
            *(f"{name}/**" for name in _CI_FOLDERS if name in files.modes),
            *(name for name in _CI_FILES if name in files.modes),
        ),
    }


def _trunk(root: Path) -> str | None:
    """Whoever runs this may well be on a branch of their own."""
    here = current_branch(root)
    usual = here if here in _USUAL_TRUNKS else next((name for name in _USUAL_TRUNKS if branch_tip(root, name)), None)
    return default_branch(root) or usual or here


def _commands(files: _Files, entry: Json, key: str) -> Iterator[str]:
    for command in entry.get(key, ()):
        if isinstance(command, str):
            yield f"sh {command}" if files.modes.get(command) == "100644" else command
        elif files.fits(command):
            yield command["run"]


def _checks(files: _Files, entry: Json) -> Iterator[str]:
    yield from _commands(files, entry, "check")
    if "scripts" in entry:
        scripts = _package_scripts(files)
        # `npm init` writes a test script that only fails.
        real = [name for name in _PACKAGE_SCRIPTS if name in scripts and "no test specified" not in str(scripts[name])]
        yield from (f"{entry['scripts']} {name}" for name in real)


def _package_scripts(files: _Files) -> Json:
    try:
        return dict(json.loads(files.text("package.json").removeprefix("\ufeff"))["scripts"])
    except (ValueError, KeyError, TypeError):
        return {}
