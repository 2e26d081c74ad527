import os
from collections import Counter

from hypothesis import Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.model.board import VERDICTS
from tests.model.machine import Promises

EXAMPLES = int(os.environ.get("MODEL_EXAMPLES") or 30)
STEPS = 100
MOST_EXTRA_ROUNDS = 30
MUST_COME_UP = {
    *(event for events in VERDICTS.values() for event in events.values()),
    *("expired", "stuck", "returned", "checked", "late_receipt", "step_approved", "question_closed", "force_released"),
    *("trashed", "restored", "disconnected", "warned", "refused"),
    *("already_claimed", "attention_queue_full", "dependencies_unmet", "resource_conflict", "nothing_ready"),
    *("not_startable", "lease_lost", "lock_required", "lock_expired", "locked_by_other", "stale_lock"),
    *("already_resolved", "forbidden", "not_found", "unauthorized", "dependency_cycle"),
    *("failed", "project", "sent_back", "unread_comment", "unread_answer", "waits_for_person"),
}


def explore(configure, seen, examples, round_number):
    run_state_machine_as_test(
        seed(round_number)(lambda: Promises(configure, seen)),
        # A failure prints the calls that led to it. Shrinking seeds would take minutes, and simplify nothing.
        settings=settings(max_examples=examples, stateful_step_count=STEPS, phases=[Phase.generate]),
    )


def test_dibs_does_what_the_model_does_and_every_state_has_a_way_out(clock, configure):
    seen = Counter()
    explore(configure, seen, EXAMPLES, 0)
    # However few examples were asked for, every kind of event, refusal and review is tried at least once.
    for extra in range(1, MOST_EXTRA_ROUNDS + 1):
        if seen.keys() >= MUST_COME_UP:
            break
        explore(configure, seen, 3, extra)
    print(f"{seen.total():,} events and refusals:", dict(seen.most_common()))
    assert MUST_COME_UP - seen.keys() == set(), "The steps no longer reach these."
