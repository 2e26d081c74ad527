"""Time travel, through the one function that Dibs reads the time from."""

from datetime import datetime, timedelta

from app.db.sql import database, transaction


class Clock:
    def __init__(self):
        self.shift = timedelta()

    @property
    def now(self):
        with database() as sql:
            return sql.value(datetime, "SELECT dibs_now()")

    def advance(self, **span):
        """As if a server had been serving all the while."""
        self._set(self.shift + timedelta(**span))

    def set(self, moment):
        self._set(self.shift + (moment - self.now))

    def advance_with_no_server(self, **span):
        """An outage. It ends at the next `uptime.pulse`."""
        with transaction() as sql:
            sql.defer("DELETE FROM uptime")
            sql.defer("INSERT INTO uptime VALUES ('2000-01-01', dibs_now())")
        self.advance(**span)

    def reset(self):
        self._set(timedelta())
        with transaction() as sql:
            sql.defer("DELETE FROM uptime")
            sql.defer("INSERT INTO uptime VALUES ('2000-01-01', '9000-01-01'), ('2000-01-02', dibs_now())")

    def _set(self, shift):
        self.shift = shift
        with database() as sql:
            sql.run(
                "CREATE OR REPLACE FUNCTION dibs_now() RETURNS timestamptz LANGUAGE sql AS"
                f" $$SELECT clock_timestamp() + interval '{shift.total_seconds():f} seconds'$$"
            )
