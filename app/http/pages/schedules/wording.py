"""A task's times in words, by the workspace's clocks."""

from datetime import datetime

from app.db.transactions import Reading


def local_time(r: Reading, moment: datetime) -> str:
    """Such as "Mon 5 Mar, 09:00", with its year unless that is this one."""
    local = moment.astimezone(r.zone)
    year = "" if local.year == r.today.year else f" {local.year}"
    return f"{local:%a} {local.day} {local:%b}{year}, {local:%H:%M}"
