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
    upgrade(data)
    _check_redis()
    with database() as sql:
        first = not sql.value("SELECT EXISTS (SELECT FROM actors WHERE role = 'owner' AND removed_at IS NULL)")
    click.echo(json.dumps({"url": settings().base_url, "link": welcome_link(), "first": first}))


def _check_redis() -> None:
    try:
        redis.Redis.from_url(settings().redis_url, socket_connect_timeout=2, socket_timeout=2).ping()
    except ValueError:
        raise Failure("REDIS_URL is not valid: write it as redis://host:6379/0.") from None
    except redis.RedisError:
        click.echo("Redis does not answer at REDIS_URL; notifications and checks will wait until it does.", err=True)


if __name__ == "__main__":
    prepare()
