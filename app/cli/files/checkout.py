"""The secrets of the checkout that a command is run in."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from app.cli.git import ask_git
from app.cli.redaction.redactor import Redactor
from app.cli.redaction.shapes import values_in
from app.cli.runner.config import copy_patterns

# A larger file is data, such as a database, and not settings.
_LARGEST_SETTINGS_FILE = 256 * 1024


def values_in_files(files: Iterable[Path]) -> list[str]:
    texts = (file.read_text(errors="replace") for file in files if file.stat().st_size <= _LARGEST_SETTINGS_FILE)
    return [value for text in texts for value in values_in(text)]


def redactor_in(folder: Path) -> Redactor:
    """In a runner's worktree, `copy` is read from the user's own checkout, which the task cannot change."""
    files: list[Path] = []
    with suppress(OSError, click.ClickException):  # Its callers need neither git nor a sound dibs.toml.
        common = ask_git(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
        if common:
            root = Path(common).parent
            matches = (path for pattern in copy_patterns(root) for path in root.glob(pattern))
            files = [file for path in matches for file in (path, *path.rglob("*")) if file.is_file()]
    return Redactor(values_in_files(files))
