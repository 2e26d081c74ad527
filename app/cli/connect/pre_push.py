"""Making git ask Dibs before a push, and undoing that."""

import os
import re
import shlex
from functools import partial
from pathlib import Path

import click

from app.cli import private
from app.cli.connect.clients import Edit
from app.cli.git import ask_git, git
from app.cli.own_path import own_path

_SHEBANG = "#!/bin/sh\n"
_OURS = re.compile(r"^.*\bdibs'? hook git\b.*\n?", re.MULTILINE)
_INCLUDE = re.compile(r"^\[include\] # dibs connect git\n.*\n?", re.MULTILINE)
# The hooks that git runs in a checkout. Those for every change of a ref or the index would slow git, and are left out.
_HOOKS = (
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg"),
    *("commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "pre-auto-gc"),
    *("post-rewrite", "sendemail-validate"),
)
_FORWARD = """\
# Runs the hook that the repository's own core.hooksPath names.
own=$(git config --type=path --get-all core.hooksPath | grep -vxF "${0%/*}" | tail -n 1)
hook="${own:-$(git rev-parse --git-common-dir)/hooks}/${0##*/}"
[ ! -x "$hook" ] || exec "$hook" "$@"
"""


def pre_push_edits(*, remove: bool) -> list[tuple[Path, Edit]]:
    here = Path.cwd()
    if (common := ask_git(here, "rev-parse", "--git-common-dir")) is None:
        raise click.ClickException("This is not a git repository. Run `dibs connect git` inside one.")
    config, forwarders = Path(common, "config").absolute(), private.home() / "git-hooks"
    settings = (ask_git(here, "config", "--type=path", "--get-all", "core.hooksPath") or "").splitlines()
    own = next((Path(each) for each in reversed(settings) if Path(each) != forwarders), config.with_name("hooks"))
    path = Path(ask_git(here, "rev-parse", "--show-toplevel") or git(here, "rev-parse", "--git-dir"), own, "pre-push")
    if remove:
        return [(path, _without), (config, partial(_INCLUDE.sub, ""))]
    if not own.is_absolute():
        return [(path, _without), *_forwarding_edits(config, forwarders)]
    if path.exists() and not os.access(path, os.X_OK):
        raise click.ClickException(f"{path} is switched off: make it executable or move it away, and try again.")
    return [(path, _with)]


def _forwarding_edits(config: Path, folder: Path) -> list[tuple[Path, Edit]]:
    """A relative core.hooksPath, such as husky's, names another folder in each worktree, and `npm install` rewrites it.

    So git is pointed at hooks of Dibs's own, which pass each call on. An include overrides the setting without
    changing it, and git skips the include on a machine that lacks the file.
    """
    hook = f'{_SHEBANG}. "${{0%/*}}/forward"\n'
    files = dict.fromkeys(_HOOKS, hook) | {"pre-push": _with(hook), "forward": _FORWARD}
    files["config"] = f"[core]\n\thooksPath = {_quoted(folder)}\n"
    include = f"[include] # dibs connect git\n\tpath = {_quoted(folder / 'config')}\n"
    edits: list[tuple[Path, Edit]] = [(folder / name, partial(_replaced_by, text)) for name, text in files.items()]
    return [*edits, (config, lambda text: _INCLUDE.sub("", text).rstrip("\n") + f"\n{include}")]


def _replaced_by(text: str, _before: str) -> str:
    return text


def _quoted(path: Path) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(path)) + '"'


def _with(text: str) -> str:
    first, _, rest = (_OURS.sub("", text) or _SHEBANG).partition("\n")
    if not re.match(r"#!.*\b(ba|da|z)?sh\b", first):
        raise ValueError("it is not a shell script, so have it run `dibs hook git` and fail if that does")
    dibs = shlex.quote(own_path())
    # The list of refs on standard input is left for the rest of the script.
    return f"{first}\n[ ! -x {dibs} ] || {dibs} hook git </dev/null || exit 1\n{rest}"


def _without(text: str) -> str:
    rest = _OURS.sub("", text)
    return "" if rest == _SHEBANG != text else rest
