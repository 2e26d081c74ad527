"""Many rows at once."""

from typing import Any

from psycopg.types.json import Jsonb
from sqlalchemy.dialects.postgresql import JSONB

from app.db.tables.base import Base
from app.db.transactions import Change


def copy_into(c: Change, table: type[Base], rows: list[dict[str, Any]]) -> None:
    """Every row has the first one's columns. They join the change's workspace."""
    if not rows:
        return
    names = list(rows[0])
    json = [at for at, name in enumerate(names) if isinstance(table.__table__.c[name].type, JSONB)]
    quoted = ", ".join(f'"{name}"' for name in names)
    c.one("SELECT 1")  # Sends what is queued, which these rows may refer to.
    with c.connection.cursor().copy(f"COPY {table.__tablename__} ({quoted}, workspace_id) FROM STDIN") as copy:
        for row in rows:
            values = [row[name] for name in names]
            for at in json:
                values[at] = None if values[at] is None else Jsonb(values[at])
            copy.write_row([*values, c.workspace.id])
