"""What `dibs up` does in the database before it serves: `python -m app.local.prepare DATA`.

It runs as a process of its own, so that the supervisor never loads the server's libraries.
"""

import json
from pathlib import Path

import click
import redis

from app.accounts.links import welcome_link
from app.local.failure import Failure
from app.local.upgrade import upgrade
from app.settings import BadSetting, settings
from app.store.sql import database


@click.command()
@click.argument("data", type=Path)
def prepare(data: Path) -> None:
    try:
        settings()
    except BadSetting as error:
        raise Failure(str(error).replace("DIBS_URL ", "--url ")) from error
    _check_redis_url()
    upgrade(data)
    with database() as sql:
        first = not sql.value("SELECT EXISTS (SELECT FROM actors WHERE role = 'owner' AND removed_at IS NULL)")
    click.echo(json.dumps({"url": settings().base_url, "link": welcome_link(), "first": first}))


def _check_redis_url() -> None:
    """Only its form: Dibs works while Redis is away, and the worker says when it is."""
    try:
        redis.ConnectionPool.from_url(settings().redis_url)
    except ValueError:
        raise Failure("REDIS_URL is not valid: write it as redis://host:6379/0.") from None


if __name__ == "__main__":
    prepare()
