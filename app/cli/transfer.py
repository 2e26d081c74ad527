"""`dibs import` and `dibs export`."""

import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import click

from app.cli.failures import Json, Refused
from app.cli.output import json_option, report
from app.cli.server import Server
from app.cli.terminal import printable
from app.core.refusals import Refusal
from app.transfer import folder
from app.transfer.limits import ANY_SIZE, MAX_FILE_BYTES, too_large

_TIMEOUT = 600
_LOOK_SECONDS = 0.4
_NO_WORKER_SECONDS = 30


def _pairs(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    if wrong := [value for value in values if "=" not in value]:
        raise click.BadParameter(f'{wrong[0]!r} needs the form STATUS=COLUMN, as in "In Progress=Todo".')
    return {status: column for status, _, column in (value.rpartition("=") for value in values)} or None


@click.command("import")
@click.argument("file", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("--project", metavar="NAME", help="Put every task in this project, which is made if need be.")
@click.option("--column", metavar="NAME", help="Where unfinished tasks go, such as Todo. Default: Backlog.")
@click.option("--in-order", is_flag=True, help="Make each task of a Markdown plan wait for the one before it.")
@click.option(
    "--map",
    "mapping",
    multiple=True,
    callback=_pairs,
    metavar="STATUS=COLUMN",
    help="Put a status's tasks in that column, or give dropped or skip. Repeatable.",
)
@click.option("--date-order", type=click.Choice(["day-first", "month-first"]), help="For dates such as 01/02/2026.")
@click.option("--time-zone", metavar="ZONE", help="For times that name none. Default: the workspace's.")
@click.option("--encoding", metavar="NAME", help="For a file that is not UTF-8, such as windows-1252.")
@click.option("--title-column", metavar="NAME", help="The column of a CSV that holds the titles.")
@click.option(
    "--database",
    "--sheet",
    "databases",
    multiple=True,
    metavar="NAME",
    help="Of a Notion zip or a workbook. Repeatable.",
)
@json_option
def import_(file: Path, **options: object) -> None:
    """Import a Markdown plan, a CSV, a workbook, a Backlog.md folder, or the export of another tracker or of Dibs.

    All or nothing. Importing a file again makes no duplicates and undoes no edits.
    """
    data = _content(file)
    if len(data) > MAX_FILE_BYTES:  # The server would refuse it too, but by hanging up on the upload.
        raise Refused(too_large().reply())
    server = replace(Server.configured(), timeout=_TIMEOUT)
    server.call("GET", "/me")  # For the same reason, a bad token is found out first.
    reply = server.upload("/imports", data, {name: value or None for name, value in options.items()})
    if reply["state"] == "waiting":
        reply = _follow(server, reply)
    report(reply, summary(reply))


def _content(path: Path) -> bytes:
    try:
        if path.is_dir():
            return folder.zipped(path)
        with click.open_file(str(path), "rb") as file:
            data: bytes = file.read(MAX_FILE_BYTES + 1)
            return data
    except Refusal as refusal:
        raise Refused(refusal.reply()) from refusal
    except OSError as error:
        raise click.FileError(str(error.filename or path), error.strerror) from error


def _follow(server: Server, reply: Json) -> Json:
    warn_at: float | None = time.monotonic() + _NO_WORKER_SECONDS
    with click.progressbar(length=100, label="Importing", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        while reply["state"] == "waiting":
            if warn_at and not reply["percent"] and time.monotonic() > warn_at:
                warn_at = None
                click.echo("\nNo worker has begun this import yet. `dibs doctor` shows if one is running.", err=True)
            time.sleep(_LOOK_SECONDS)
            try:
                reply = server.call("GET", f"/imports/{reply['id']}")
            except Refused as refused:
                if refused.code != "rate_limited":
                    raise
                time.sleep(refused.reply["retryAfterSeconds"])
            bar.update(reply.get("percent", 100) - bar.pos)
    return reply


def _status_line(status: Json) -> str:
    note = "  (not a status that Dibs knows: --map can place it)" if status.get("unknown") else ""
    return f"{status['count']:>6,}  {status['status'] or '(none)'} → {status['column']}{note}"


def summary(reply: Json) -> str:
    counts = ", ".join(f"{reply[name]:,} {name}" for name in ("created", "updated", "skipped"))
    lines = [f"{reply['source']}: {counts}, {reply.get('warningCount', 0):,} warnings."]
    if added := reply.get("added"):
        lines.append("With " + ", ".join(f"{each['what']}: {each['count']:,}" for each in added) + ".")
    blocks = {
        "Statuses": [_status_line(status) for status in reply.get("statuses", [])],
        "Left out": [f"{each.get('count', ''):>6}  {each['what']}" for each in reply.get("leftOut", [])],
        "Warnings": [f"  {warning}" for warning in reply["warnings"]],
    }
    for heading, block in blocks.items():
        lines += ["", heading, *block] if block else []
    lines += ["", reply["cut"]] if "cut" in reply else []
    lines += ["", "This was a dry run: nothing has changed."] if reply["dryRun"] else []
    return "\n".join(map(printable, lines))


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--format", "kind", type=click.Choice(["json", "csv"]), help="Default: by FILE's ending, else json.")
def export(file: Path | None, kind: str | None) -> None:
    """Write the workspace to FILE, or to standard output.

    JSON holds everything but secrets, and imports back to an equal board. CSV is the tasks, for a spreadsheet.
    """
    server = replace(Server.configured(), timeout=_TIMEOUT)
    query = {"format": kind or ("csv" if file and file.suffix.lower() == ".csv" else "json")}
    with TemporaryFile() as whole:  # A failed download must not cost an earlier export.
        server.download("/export", whole, query)
        size = whole.tell()
        whole.seek(0)
        try:
            with click.open_file(str(file or "-"), "wb") as out:
                shutil.copyfileobj(whole, out)
        except OSError as error:
            raise click.FileError(str(file or "-"), error.strerror) from error
    if file and file != Path("-"):
        click.echo(f"Exported to {click.format_filename(file)}.", err=True)
    if size > MAX_FILE_BYTES:
        click.echo(f"It is larger than the 100 MB that `dibs import` takes. {ANY_SIZE}", err=True)
