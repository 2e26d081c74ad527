"""What release 0.1.0 stored, in format 1. That release wrote the files in format_1/, so never edit or remake them.

They hold two invented workspaces. `known.json` has the throwaway tokens, leases and cookie that belong to them.
"""

import json
import secrets
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

FOLDER = Path(__file__).with_name("format_1")
BACKUP = FOLDER / "backup.dump"
EXPORT = FOLDER / "export.json"
KNOWN = json.loads((FOLDER / "known.json").read_bytes())
TASKS = KNOWN["tasks"]


@contextmanager
def new_database(services):
    name = f"released_{secrets.token_hex(4)}"
    with psycopg.connect(services.database_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield make_conninfo(services.database_url, dbname=name)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def every_row(database_url):
    """By table."""
    with psycopg.connect(database_url) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return {name: [row for (row,) in connection.execute(f"SELECT to_jsonb(t) FROM {name} t")] for (name,) in tables}


def holds(now, then):
    """Whether every value of `then` is in `now`. A later format may add to an object."""
    if isinstance(then, dict) and isinstance(now, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list) and isinstance(now, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def lost(before, after, apart_from=frozenset()):
    """The rows of `before` that `after` lacks or has changed. `apart_from` names a `table` or a `table.column`."""
    missing = []
    for table in before.keys() - apart_from:
        unmatched = list(after.get(table, []))
        for row in before[table]:
            kept = {name: value for name, value in row.items() if f"{table}.{name}" not in apart_from}
            if found := next((each for each in unmatched if holds(each, kept)), None):
                unmatched.remove(found)
            else:
                missing.append((table, kept))
    return missing
