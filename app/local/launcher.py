"""What `dibs up` starts beside Postgres: it backs up and migrates if need be, then runs gunicorn and the worker.

Doing that here keeps the server's libraries out of the supervisor, and also covers a restart after the code was
upgraded underneath. Its arguments are gunicorn's.
"""

# ruff: noqa: E402
import gc

gc.disable()  # What is imported stays for good, so collecting would only cost time. `run_forked` turns it on again.

import json
import math
import os

import redis
from gunicorn.app import wsgiapp

import workers.__main__
from app.accounts.links import Purpose, welcome_link
from app.accounts.pairing import new_owner_code
from app.core.settings import BadSetting, settings
from app.local.failure import Failure
from app.local.folder import DataFolder
from app.local.forking import run_forked
from app.local.locks import wait_until
from app.local.upgrade import upgrade
from app.local.web_server import PAIRING_VARIABLE


def main() -> None:
    folder = DataFolder.at(None)
    report = folder.report
    first_start = report.exists()  # Only at the first start: a new link would void the one on the screen.
    try:
        _check_settings()
        wait_until(lambda: not folder.stores_starting.exists(), math.inf)
        upgrade(None)
    except Failure as failure:
        if first_start:
            report.write_text(json.dumps({"failure": failure.message}) + "\n")
        else:
            failure.show()
        raise SystemExit(1) from None
    if first_start:
        report.write_text(json.dumps(_welcome()) + "\n")
    run_forked(web=wsgiapp.run, worker=workers.__main__.main)


def _check_settings() -> None:
    try:
        # Only the address's form: Dibs works while Redis is away, and the worker says when it is.
        redis.ConnectionPool.from_url(settings().redis_url)
    except BadSetting as error:
        raise Failure(str(error).replace("DIBS_URL ", "--url ")) from error
    except ValueError:
        raise Failure("REDIS_URL is not valid: write it as redis://host:6379/0.") from None


def _welcome() -> dict[str, str | bool]:
    url, link = settings().base_url, welcome_link()
    pairing = {"pairing_code": new_owner_code()} if os.environ.get(PAIRING_VARIABLE) else {}
    return {"url": url, "link": link, "first": link.startswith(f"{url}/{Purpose.WELCOME}/"), **pairing}


if __name__ == "__main__":
    main()
