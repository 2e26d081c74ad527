"""One entry of a log."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.core.own_tokens import without_own_tokens
from app.core.replies import clip

MAX_CHARACTERS = 20_000
# What an entry counts for beside its text, so that very many empty ones are not free.
_OVERHEAD_BYTES = 32
_LINE_CHARACTERS = 200
_Text = Annotated[str, Field(max_length=MAX_CHARACTERS), AfterValidator(without_own_tokens)]


# Not `Args`, which would take a line that says "null" for a missing value.
class LogEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["output", "message", "tool", "result", "note", "delivered"]
    """A command's output, the agent's words, a tool call, its result, the runner's words, or a person's."""
    text: _Text = ""
    detail: _Text = ""
    call: Annotated[str, Field(max_length=200), AfterValidator(without_own_tokens)] = ""
    """Ties a result to its tool call, and the pieces of one message together. Or names what was delivered."""
    failed: bool = False

    @property
    def size(self) -> int:
        return len(f"{self.text}{self.detail}{self.call}".encode()) + _OVERHEAD_BYTES


def last_line(entries: list[LogEntry]) -> str | None:
    """What to show where there is room for one line."""
    for entry in reversed(entries):
        if entry.kind != "result" and (text := entry.text.strip()):
            return clip(text.rpartition("\n")[2].strip(), _LINE_CHARACTERS)
    return None
