"""Promises 10 and 11 hold under faults, and the checker notices when a guard is taken out.

LANDING_ROUNDS=N strikes every step with every fault, N times in each mode. LANDING_SEED changes what is chosen.
"""

import os
from itertools import product

import pytest

from app.claims.rules import receipts
from app.db.enums import State
from app.db.tables.landing import Trunk
from app.landing import leases
from app.landing.rules import trunks
from app.patches.rules import outcomes
from app.tasks.rules.writing import change_task
from tests.faults.landing.lander import STEPS
from tests.faults.landing.servers import Gunicorn, in_this_process
from tests.faults.landing.trial import FAULTS, WORK, Trial

ROUNDS, SEED = int(os.environ.get("LANDING_ROUNDS", 0)), int(os.environ.get("LANDING_SEED", 1))
SHORT = {
    "local": [*product(["kill"], STEPS[0::2]), ("move", "checking"), ("edit", "confirmed"), ("expire", "checked")],
    "push": [*product(["kill"], STEPS[1::2]), ("drop", "confirmed"), ("commit", "confirmed"), ("restart", "moved")],
}


@pytest.mark.parametrize("land", ["local", "push"])
def test_the_promises_hold_whatever_strikes_at_whichever_step(land, clock, tmp_path):
    strikes = [*product(FAULTS, STEPS)] * ROUNDS or SHORT[land]
    with Gunicorn(tmp_path) as server:
        trial = Trial(tmp_path, server, clock, land, SEED)
        trial.random.shuffle(strikes)
        for fault, step in strikes:
            trial.follow_up()
            for kind in (trial.random.choice(WORK), "plain"):
                trial.add(kind)
            server.wait_until_ready()
            trial.run_lander(step, fault)
        server.wait_until_ready()
        trial.settle()
    assert trial.violations() == []
    assert trial.struck.total() == len(strikes)
    print(f"{land}: {len(strikes)} faults, {len(trial.clone.heads)} tasks")


def _expire_in_history_alone(c, trunk):
    c.update(Trunk, trunk, expires_at=None)


SERVER_GUARDS = {
    "lease": (trunks, "end_lease", _expire_in_history_alone),
    "confirming heads": (leases, "_still_accepted", lambda standing, _: list(standing.values())),
    "review of another head": (outcomes, "accepted_before", lambda *_: None),
    "waiting for the trunk": (receipts, "accept_without_review", lambda c, t, _: change_task(c, t, state=State.DONE)),
}


@pytest.mark.parametrize(
    ("guard", "land", "work", "landers", "finding"),
    [
        ("lease", "local", "plain", [("checked", "expire")], "under a lost lease"),
        ("confirming heads", "local", "plain", [("checked", "drop")], "did not stand accepted"),
        ("review of another head", "local", "conflict", [(), ()], "another head than a person accepted"),
        ("waiting for the trunk", "local", "dependency", [], "started without the code"),
        ("check of the merge", "local", "clash", [()], "fails the check"),
        ("compare and swap", "push", "plain", [("checked", "commit")], "did not move forward"),
        ("uncommitted work", "local", "plain", [("checked", "edit")], "was touched"),
        ("asking git first", "local", "plain", [("moved", "kill"), ()], "never recorded as landed"),
        ("only what was seen", "local", "built on", [("checked", "drop")], "brought more"),
    ],
)
def test_the_checker_notices_when_a_guard_is_out(guard, land, work, landers, finding, clock, tmp_path, monkeypatch):
    if guard in SERVER_GUARDS:
        monkeypatch.setattr(*SERVER_GUARDS[guard])
    with in_this_process() as server:
        trial = Trial(tmp_path, server, clock, land, without=guard)
        trial.add(work)
        trial.follow_up()
        for strike in landers:
            trial.run_lander(*strike)
            trial.follow_up()
    assert any(finding in violation.what for violation in trial.violations()), trial.violations()
