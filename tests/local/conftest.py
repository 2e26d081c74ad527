import secrets

import psycopg
import pytest
from psycopg.conninfo import make_conninfo


@pytest.fixture
def empty_database(services):
    """Stands for an operator's own Postgres."""
    name = f"own_{secrets.token_hex(4)}"
    with psycopg.connect(services.database_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield make_conninfo(services.database_url, dbname=name)
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
