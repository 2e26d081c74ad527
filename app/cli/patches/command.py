"""`dibs diff`."""

import sys
from io import BytesIO
from itertools import chain
from urllib.parse import quote

import click

from app.cli.patches.showing import coloured, describe, with_every_file
from app.cli.server import Server


@click.command()
@click.argument("task_id", metavar="ID")
@click.option("--since-review", is_flag=True, help="Print only what changed since a person last reviewed the task.")
@click.option("--all", "unfolded", is_flag=True, help="In a terminal, show lock files and generated files too.")
def diff(task_id: str, since_review: bool, unfolded: bool) -> None:
    """Print the diff of a task's latest patch.

    In a terminal, its checks and files come first. Into a file or a pipe, the diff alone is printed, exactly as it is.
    """
    server, path, content = Server.configured(), f"/tasks/{quote(task_id, safe='')}", BytesIO()
    server.download(f"{path}/diff", content, {"view": "since_review" if since_review else None})
    if not sys.stdout.isatty():
        click.echo(content.getvalue(), nl=False)
        return
    patch = with_every_file(server, server.call("GET", path))
    heading = [*describe(patch), ""]
    if since_review:
        heading += ["Changed since the last review:" if content.tell() else "Nothing changed since the last review."]
    elif "reviewedHead" in patch:
        heading += ["This is the whole patch. --since-review shows what changed since the last review."]
    lines = chain(heading, coloured(content.getvalue().decode(), fold=not unfolded))
    click.echo_via_pager(f"{line}\n" for line in lines)
