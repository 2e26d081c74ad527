"""The secrets that a run's output and patch must not carry off this machine."""

from app.cli.files.checkout import values_in_files
from app.cli.redaction.redactor import Redactor
from app.cli.runner.context import Runner
from app.cli.runner.preparing import copied_files
from app.cli.runner.repository import Repository


def redactor_for(runner: Runner) -> Redactor:
    return redactor_of(runner.repository, runner.endpoint.token)


def redactor_of(repository: Repository | None, *more: str) -> Redactor:
    """It knows Dibs's own tokens, common shapes of keys and secret-looking variables by itself."""
    files = copied_files(repository) if repository else []
    return Redactor([*more, *values_in_files(files)])
