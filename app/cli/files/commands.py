"""`dibs attach` and `dibs download`."""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import quote

import click

from app.cli.credentials import server_url
from app.cli.files.checkout import redactor_in
from app.cli.files.cleaning import without_secrets
from app.cli.output import json_option, report
from app.cli.server import Server
from app.core.file_limits import size_in_words
from app.core.ids import task_number


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--task", metavar="ID", help="Default: the lease's task.")
@click.option("--name", help="Default: the file's own.")
@click.option("--lease", envvar="DIBS_LEASE_TOKEN", show_envvar=True, metavar="TOKEN", help="From `dibs start`.")
@json_option
def attach(file: Path, task: str | None, name: str | None, lease: str | None) -> None:
    """Attach FILE to a task, with its secrets removed. `-` reads it from input, and needs --name."""
    if not (task or lease):
        raise click.UsageError("Say which task with --task ID, or run this under a lease.")
    if file == Path("-") and not name:
        raise click.UsageError("Give --name for a file that comes from input.")
    name = click.format_filename(name or file.name)
    with click.open_file(str(file), "rb") as source, without_secrets(source, name, redactor_in(Path.cwd())) as content:
        if lease and (task is None or _is_leased(task)):
            reply = Server(server_url(), lease).upload("/lease/files", content, {"name": name})
        else:
            reply = Server.configured().upload("/files", content, {"name": name, "taskId": task})
    attached = reply["file"]
    removed = f" Secrets removed: {count}." if (count := attached.get("secretsRemoved")) else ""
    size = size_in_words(attached["size"])
    report(reply, f"Attached {attached['name']} ({size}) to {reply['id']} as {attached['id']}.{removed}")


def _is_leased(task: str) -> bool:
    return (task_number(task) or -1) == task_number(os.environ.get("DIBS_TASK_ID", ""))


@click.command()
@click.argument("file_id")
@click.argument("target", metavar="[FILE]", required=False, type=click.Path(dir_okay=False, path_type=Path))
def download(file_id: str, target: Path | None) -> None:
    """Write an attached file to FILE, or to standard output. `dibs show` lists a task's files."""
    if target is None and sys.stdout.isatty():
        raise click.UsageError("Name a FILE to write, or redirect the output: its bytes could command the terminal.")
    with TemporaryFile() as whole:  # A failed download must not cost the file that is there.
        Server.configured().download(f"/files/{quote(file_id, safe='')}", whole)
        whole.seek(0)
        with click.open_file(str(target or "-"), "wb") as out:
            shutil.copyfileobj(whole, out)
