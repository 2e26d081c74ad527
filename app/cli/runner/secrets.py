"""The secrets that a run's output and patch must not carry off this machine."""

from app.cli.redaction.redactor import Redactor
from app.cli.redaction.shapes import values_in
from app.cli.runner.context import Runner
from app.cli.runner.preparing import copied_files
from app.cli.runner.repository import Repository

# A larger file is data, such as a database, and not settings.
_LARGEST_SETTINGS_FILE = 256 * 1024


def redactor_for(runner: Runner) -> Redactor:
    return redactor_of(runner.repository, runner.endpoint.token)


def redactor_of(repository: Repository | None, *more: str) -> Redactor:
    """It knows Dibs's own tokens, common shapes of keys and secret-looking variables by itself."""
    files = copied_files(repository) if repository else []
    texts = (file.read_text(errors="replace") for file in files if file.stat().st_size <= _LARGEST_SETTINGS_FILE)
    return Redactor([*more, *(value for text in texts for value in values_in(text))])
