"""Gunicorn as `dibs up` runs it: the database is first backed up and migrated, if it needs to be.

Doing that here loads the server's libraries once, keeps them out of the supervisor, and also covers a
restart after the code was upgraded underneath.
"""

import json

import redis
from gunicorn.app.wsgiapp import run

from app.accounts.links import welcome_link
from app.core.settings import BadSetting, settings
from app.db.sql import database
from app.local.failure import Failure
from app.local.folder import DataFolder
from app.local.upgrade import upgrade


def main() -> None:
    report = DataFolder.at(None).report
    first_start = report.exists()  # Only at the first start: a new link would void the one on the screen.
    try:
        _check_settings()
        upgrade(None)
    except Failure as failure:
        if first_start:
            report.write_text(json.dumps({"failure": failure.message}) + "\n")
        else:
            failure.show()
        raise SystemExit(1) from None
    if first_start:
        report.write_text(json.dumps(_welcome()) + "\n")
    run(prog="gunicorn")


def _check_settings() -> None:
    try:
        # Only the address's form: Dibs works while Redis is away, and the worker says when it is.
        redis.ConnectionPool.from_url(settings().redis_url)
    except BadSetting as error:
        raise Failure(str(error).replace("DIBS_URL ", "--url ")) from error
    except ValueError:
        raise Failure("REDIS_URL is not valid: write it as redis://host:6379/0.") from None


def _welcome() -> dict[str, str | bool]:
    with database() as sql:
        first = not sql.exists("SELECT FROM actors WHERE role = 'owner' AND removed_at IS NULL LIMIT 1")
    return {"url": settings().base_url, "link": welcome_link(), "first": first}


if __name__ == "__main__":
    main()
