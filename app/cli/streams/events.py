"""What any client's stream is turned into."""

from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple, Protocol

from app.cli.failures import Json


class Kind(StrEnum):
    OUTPUT = auto()
    MESSAGE = auto()
    TOOL = auto()
    RESULT = auto()
    NOTE = auto()
    DELIVERED = auto()


class Entry(NamedTuple):
    """One step of the log."""

    kind: Kind
    text: str
    detail: str = ""
    call: str = ""
    """Ties a result to its tool call, and the pieces of one message together."""
    failed: bool = False


class MessagePiece(NamedTuple):
    """More of the message that the agent is writing. Any other event ends that message."""

    text: str


class Usage(NamedTuple):
    tokens: int | None = None
    cost_usd: float | None = None
    includes_earlier_runs: bool = False
    """Whether it counts from the start of a resumed conversation, and not from the start of this process."""


class Conversation(NamedTuple):
    """The client has opened it, and can resume it by this id."""

    id: str


Event = Entry | MessagePiece | Usage | Conversation


class Translator(Protocol):
    def translate(self, line: Json) -> Iterator[Event]:
        """The events in one line of a stream. A line of an unknown shape has none."""


def problem(text: object) -> Entry:
    return Entry(Kind.NOTE, str(text), failed=True)


def total(figures: object, *names: str) -> int:
    """The sum of those fields that are counts."""
    values = [figures.get(name) for name in names] if isinstance(figures, dict) else []
    return sum(value for value in values if isinstance(value, int) and 0 <= value < 10**11)


def dollars(amount: object) -> float | None:
    return float(amount) if isinstance(amount, int | float) and 0 <= amount < 10**6 else None
