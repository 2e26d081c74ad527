"""Refusals, and their codes."""

from enum import StrEnum, auto

from app.core.replies import Reply


class Code(StrEnum):
    ALREADY_CLAIMED = auto()
    ATTENTION_QUEUE_FULL = auto()
    DEPENDENCIES_UNMET = auto()
    RESOURCE_CONFLICT = auto()
    NOTHING_READY = auto()
    NOT_STARTABLE = auto()
    PAUSED = auto()
    BUDGET_SPENT = auto()
    LEASE_LOST = auto()
    LOCK_REQUIRED = auto()
    LOCK_EXPIRED = auto()
    LOCKED_BY_OTHER = auto()
    STALE_LOCK = auto()
    VERSION_CONFLICT = auto()
    DEPENDENCY_CYCLE = auto()
    ALREADY_RESOLVED = auto()
    INVALID_INPUT = auto()
    NOT_FOUND = auto()
    FORBIDDEN = auto()
    RATE_LIMITED = auto()
    UNAUTHORIZED = auto()
    UNAVAILABLE = auto()


# An agent that does everything right still gets these, so MCP does not mark them as errors.
ROUTINE = frozenset(
    {
        Code.ALREADY_CLAIMED,
        Code.ATTENTION_QUEUE_FULL,
        Code.DEPENDENCIES_UNMET,
        Code.RESOURCE_CONFLICT,
        Code.NOTHING_READY,
        Code.NOT_STARTABLE,
        Code.PAUSED,
        Code.BUDGET_SPENT,
        Code.LEASE_LOST,
    }
)

_STATUS = {
    Code.INVALID_INPUT: 422,
    Code.NOT_FOUND: 404,
    Code.FORBIDDEN: 403,
    Code.RATE_LIMITED: 429,
    Code.UNAUTHORIZED: 401,
    Code.UNAVAILABLE: 503,
}


class Refusal(Exception):
    """Raising one inside a change discards the change, unless `Change.commit_despite` keeps it."""

    def __init__(self, code: Code, message: str, hint: str, /, **fields: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.fields: Reply = {name: value for name, value in fields.items() if value is not None}

    @property
    def status(self) -> int:
        return _STATUS.get(self.code, 409)

    def reply(self) -> Reply:
        return {
            "ok": False,
            "code": self.code.value,
            "message": self.message,
            "hint": self.hint,
            **self.fields,
        }


def invalid(field: str, message: str, hint: str, /, **fields: object) -> Refusal:
    return Refusal(Code.INVALID_INPUT, message, hint, field=field, **fields)


def set_and_cleared(name: str) -> Refusal:
    return invalid("clear", f"{name} is both set and cleared.", "Do one or the other.")


def not_found(field: str, message: str, hint: str, /) -> Refusal:
    return Refusal(Code.NOT_FOUND, message, hint, field=field)


def forbidden(message: str, hint: str, /, **fields: object) -> Refusal:
    return Refusal(Code.FORBIDDEN, message, hint, **fields)


def unauthorized() -> Refusal:
    return Refusal(
        Code.UNAUTHORIZED,
        "The credential is missing, expired or revoked.",
        "Sign in again, or send a current token as `Authorization: Bearer`.",
    )


def unavailable(message: str) -> Refusal:
    return Refusal(
        Code.UNAVAILABLE,
        message,
        "Try again shortly. To be sure that a write happens once, send an idempotencyKey.",
        retryAfterSeconds=2,
    )
