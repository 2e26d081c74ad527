"""Adding one line to a repository's pre-push hook, and taking it out."""

import os
import re
import shlex
from pathlib import Path

import click

from app.cli.connect.clients import Edit, own_path
from app.cli.git import ask_git

_SHEBANG = "#!/bin/sh\n"
_OURS = re.compile(r"^.*\bdibs'? hook git\b.*\n?", re.MULTILINE)


def pre_push_edits(*, remove: bool) -> list[tuple[Path, Edit]]:
    hooks = ask_git(Path.cwd(), "rev-parse", "--git-path", "hooks")
    if hooks is None:
        raise click.ClickException("This is not a git repository. Run `dibs connect git` inside one.")
    path = Path(hooks, "pre-push").absolute()
    if not remove and path.exists() and not os.access(path, os.X_OK):
        raise click.ClickException(f"{path} is switched off: make it executable or move it away, and try again.")
    return [(path, _without if remove else _with)]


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
