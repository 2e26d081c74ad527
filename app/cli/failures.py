"""How a client command fails, and the exit code that tells a script why."""

from enum import IntEnum
from typing import IO, Any

import click

from app.cli.terminal import printable, printable_json

Json = dict[str, Any]
WANTS_JSON = "dibs.json"


class Exit(IntEnum):
    REFUSED = 1
    TRY_LATER = 3
    LEASE_LOST = 4
    NOT_ALLOWED = 5
    UNREACHABLE = 6


_EXITS = {
    Exit.TRY_LATER: (
        "already_claimed",
        "attention_queue_full",
        "dependencies_unmet",
        "resource_conflict",
        "nothing_ready",
        "paused",
        "budget_spent",
        "rate_limited",
        "unanswered",
    ),
    Exit.LEASE_LOST: ("lease_lost", "lock_required", "lock_expired", "locked_by_other", "stale_lock"),
    Exit.NOT_ALLOWED: ("unauthorized", "forbidden"),
    Exit.UNREACHABLE: ("unreachable",),
}


class Refused(click.ClickException):
    """A refusal in the server's own shape, whether the server sent it or could not be asked."""

    def __init__(self, reply: Json) -> None:
        super().__init__(reply["message"])
        self.reply = reply
        self.code: str = reply["code"]
        self.kind = next((kind for kind, codes in _EXITS.items() if self.code in codes), Exit.REFUSED)
        self.exit_code = int(self.kind)  # type: ignore[misc]
        context = click.get_current_context(silent=True)
        self._as_json = bool(context and context.meta.get(WANTS_JSON))

    @classmethod
    def because(cls, code: str, message: str, hint: str) -> "Refused":
        return cls({"ok": False, "code": code, "message": message, "hint": hint})

    def show(self, file: IO[Any] | None = None) -> None:
        if self._as_json:
            click.echo(printable_json(self.reply))
        else:
            text = f"{self.message} ({self.code})\n{self.reply.get('hint', '')}"
            click.echo(printable(text).strip(), err=True)
