import logging
import traceback

import pytest

from app.core.outbound import addresses
from app.core.outbound import client as outbound
from app.db.sql import database
from tests.accounts.workshop import Workshop
from tests.worker import forget_other_work


@pytest.fixture
def new_shop(services, configure, monkeypatch):
    """Makes full workspaces. No address that they are given is looked up or contacted, now or by a later worker."""

    def refuse(*_, **__):
        raise addresses.Unreachable("Nothing is sent from these tests.")

    monkeypatch.setattr(addresses, "resolve", refuse)
    monkeypatch.setattr(outbound, "request", refuse)
    configure(rate_limit=0)
    yield lambda: Workshop("https://hooks.invalid/")
    forget_other_work()
    with database() as sql:
        sql.run("DELETE FROM push_subscriptions")


@pytest.fixture
def faults(caplog):
    """`faults.check(response, what)` notes a 5xx. All are reported together, one example for each place."""

    class Faults(dict):
        def check(self, response, what):
            if response.status_code >= 500:
                errors = [
                    each.exc_info[1] for each in caplog.records if each.exc_info and each.levelno >= logging.ERROR
                ]
                frames = (
                    [
                        each
                        for each in traceback.extract_tb(errors[-1].__traceback__)
                        if "/app/" in each.filename and "/store/" not in each.filename
                    ]
                    if errors
                    else []
                )
                place = f"{frames[-1].filename}:{frames[-1].lineno} {type(errors[-1])}" if frames else what[:40]
                self.setdefault(place, f"{response.status_code} {what:.300} {errors[-1:]!a:.200}")
            caplog.clear()

        def assert_none(self):
            assert not self, "\n".join(f"{place}\n    {example}" for place, example in self.items())

    return Faults()
