"""Release 0.1.0 stored tokens that were pasted into text."""

import json

import psycopg
from psycopg.types.json import Jsonb

from app.core.own_tokens import without_own_tokens
from app.local.archive import load_archive
from tests.released.stored import BACKUP, every_row, new_database
from tests.released.test_format_1 import own_postgres

SECRET, COMMIT = "5e" * 20, "ab" * 20
PASTED = f'Use "dibs_{SECRET}12345678", dibs\\_{SECRET}12345678 or\nlt_{SECRET}. See result_{COMMIT}.'


def test_an_upgrade_removes_them_and_nothing_else(services, tmp_path):
    with new_database(services) as database_url:
        load_archive(BACKUP, database_url)
        with psycopg.connect(database_url) as connection:
            connection.execute("UPDATE comments SET body = %s", [PASTED])
            connection.execute("UPDATE tasks SET description = %s, resources = %s", [PASTED, [PASTED]])
            connection.execute(
                "UPDATE runs SET last_note = %s, late_receipt = %s", [PASTED, Jsonb({"outcome": PASTED})]
            )
            connection.execute("UPDATE events SET data = data || %s", [Jsonb({"note": PASTED})])
        own_postgres(tmp_path, services, database_url).succeeds("migrate")
        rows = every_row(database_url)
    assert SECRET not in json.dumps(rows, default=str)
    run, task = rows["runs"][0], rows["tasks"][0]
    kept = {rows["comments"][0]["body"], run["late_receipt"]["outcome"], task["resources"][0], task["description"]}
    assert kept == {without_own_tokens(PASTED)}
