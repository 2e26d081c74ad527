"""What a run hands in. It takes almost anything: an odd artifact must not cost an agent its finished work."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from app.core.arguments import Args, Note, text
from app.core.lookalikes import with_nothing_hidden
from app.core.own_tokens import without_own_tokens
from app.core.replies import Reply, clip, to_json

_URI_CHARACTERS = 2000
_ENTRIES = 200


def _as_text(value: object) -> str:
    """An object that becomes text here has not yet had tokens removed, as texts and `Args` have."""
    try:
        return value if isinstance(value, str) else without_own_tokens(to_json(value).decode())
    except TypeError:  # A number too large for JSON.
        return without_own_tokens(str(value))


def _texts(values: list[object]) -> list[str]:
    return [_as_text(value) for value in values if value is not None and _as_text(value).strip()]


class Artifact(Args):
    kind: str
    """url, commit, file or other."""
    uri: str
    http_status: int | None = None


def _artifacts(values: list[object]) -> list[Reply]:
    return [_artifact(value) for value in values if value not in (None, "", {})]


def _artifact(value: object) -> Reply:
    fields = {key.replace("_", "").lower(): each for key, each in value.items()} if isinstance(value, dict) else {}
    uri = _as_text(next((fields[key] for key in ("uri", "url", "path") if fields.get(key)), value))
    kind = fields.get("kind") or fields.get("type") or ("url" if uri.startswith(("http://", "https://")) else "other")
    status = str(fields.get("httpstatus"))
    return {
        "kind": clip(_as_text(kind).lower(), 40),
        "uri": clip(uri, _URI_CHARACTERS),
        "httpStatus": int(status) if status.isascii() and status.isdigit() and len(status) == 3 else None,
    }


class Learning(Args):
    trigger: Annotated[str, text(500)] | None = None
    """When it applies."""
    content: Note

    @model_validator(mode="before")
    @classmethod
    def _bare_text(cls, value: object) -> object:
        return {"content": value} if isinstance(value, str) else value


class Usage(Args):
    tokens: int | None = Field(None, ge=0, le=10**12)
    cost_usd: float | None = Field(None, ge=0, le=10**6)


Lines = Annotated[list[Note], Field(max_length=_ENTRIES), BeforeValidator(_texts)]


class Receipt(Args):
    outcome: Annotated[str, text(20_000)]
    """What is now true."""
    artifacts: Annotated[list[Artifact], Field(max_length=1000), BeforeValidator(_artifacts)] | None = None
    claims: Lines | None = None
    """What you checked."""
    not_done: Lines | None = None
    unknowns: Lines | None = None
    next_step: Annotated[str, text(2000), AfterValidator(with_nothing_hidden)] | None = None
    """One exact action that needs a person's approval, such as deploying. Do not do it yet. Add needsReview."""
    learnings: list[Learning] | None = Field(None, max_length=20)
    needs_review: bool | None = None
    failed: bool | None = None
    """The work did not succeed."""
    usage: Usage | None = None

    def searched(self) -> str:
        lines = [self.outcome, *(self.claims or []), *(self.not_done or []), *(self.unknowns or []), self.next_step]
        return "\n".join([*filter(None, lines), *(artifact.uri for artifact in self.artifacts or [])])
