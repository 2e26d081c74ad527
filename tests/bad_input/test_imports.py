"""Mangled files, all the way to the database."""

import random

from app.core.refusals import Refusal
from tests.bad_input.odd import ROUNDS, VALUES
from tests.transfer.moving import imported, refused
from tests.transfer.readers.test_files import with_changed_bytes
from tests.transfer.samples import EVERY_SAMPLE, as_bytes

STORABLE = [value for value in VALUES if value != "\ud800"]


def with_odd_values(value, chance):
    if isinstance(value, dict):
        return {name: with_odd_values(each, chance) for name, each in value.items()}
    if isinstance(value, list):
        return [with_odd_values(each, chance) for each in value]
    return chance.choice(STORABLE) if chance.random() < 0.1 else value


def test_a_mangled_file_is_written_whole_or_not_at_all(new_shop, caplog):
    chance, written = random.Random(0), 0
    for sample in EVERY_SAMPLE:
        shop = new_shop()
        for _ in range(6 * ROUNDS):
            structured = isinstance(sample, dict | list) and chance.random() < 0.7
            mangled = with_odd_values(sample, chance) if structured else with_changed_bytes(as_bytes(sample), chance)
            before = shop.contents()
            try:
                written += bool(imported(shop.owner, mangled).get("created"))
            except Refusal as refusal:
                assert refusal.status < 500, mangled
                after = shop.contents()
                assert [table for table in after if after[table] != before[table]] in ([], ["uploads"]), mangled
    assert written >= len(EVERY_SAMPLE) / 2
    assert not [record for record in caplog.records if record.exc_info], caplog.text


def test_a_refusal_may_quote_a_nul(owner):
    assert "Prior\ufffdity" in refused(owner, "Ti}le,Status,Prior\x00ity\nOne,Open,High\n").message
