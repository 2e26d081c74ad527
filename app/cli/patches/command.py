"""`dibs diff`."""

import sys
from io import BytesIO
from urllib.parse import quote

import click

from app.cli.server import Server
from app.cli.terminal import printable

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("task_id", metavar="ID")
@click.option("--since-review", is_flag=True, help="Print only what changed since a person last reviewed the task.")
def diff(task_id: str, since_review: bool) -> None:
    """Print the diff of a task's latest patch."""
    content = BytesIO()
    query = {"view": "since_review" if since_review else None}
    Server.configured().download(f"/tasks/{quote(task_id, safe='')}/diff", content, query)
    if not sys.stdout.isatty():  # Exactly as it is, for `git apply`.
        click.echo(content.getvalue(), nl=False)
        return
    for line in content.getvalue().decode().split("\n")[:-1]:
        click.secho(_visible(line), fg=_COLOURS.get(line[:1]), bold=line.startswith("diff --git "))


def _visible(line: str) -> str:
    """A control character could hide code from its reviewer, and so could dropping one."""
    return line if printable(line) == line else "".join(printable(each) or ascii(each)[1:-1] for each in line)
