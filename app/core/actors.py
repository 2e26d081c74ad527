"""Who is calling, and what they may do."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from app.core.refusals import forbidden


class Scope(IntEnum):
    """Each scope includes those before it."""

    READ = 1
    WRITE = 2
    FULL = 3
    PERSON = 4
    OWNER = 5  # No token is granted this. It is what PERSON becomes when the person is an owner.

    @property
    def label(self) -> str:
        """As callers know it, so an owner's is `person` too."""
        return min(self, Scope.PERSON).name.lower()


@dataclass(frozen=True, slots=True)
class Caller:
    """Who a credential says is calling. Every transaction checks again that the credential is valid."""

    workspace_id: int
    actor_id: str | None = None
    """None is Dibs itself: a worker, a deadline or an admin command."""
    token_hash: bytes | None = None
    origin: str | None = None
    """The address that the request came to, for links in the reply."""
    hung_up: Callable[[], bool] = bool
    request_id: str | int | None = None
    """The id by which an MCP client may cancel this call."""
    has_waited: bool = False
    """This try follows a wait, during which the client may have given up without a word."""


@dataclass(frozen=True, slots=True)
class Actor:
    """A caller as the database knows them now."""

    id: str | None
    """The connection; in a browser, the person's membership."""
    name: str
    scope: Scope
    is_person: bool = False
    member_id: str | None = None
    """The membership of the person who is, or who owns, this actor."""
    member_name: str | None = None
    may_relay: bool = False

    @property
    def is_agent(self) -> bool:
        return self.id is not None and not self.is_person

    @property
    def self_id(self) -> str | None:
        """Whom a task is assigned to when it is assigned to this actor."""
        return self.member_id if self.is_person else self.id

    def require(self, scope: Scope, doing: str) -> None:
        if self.scope >= scope:
            return
        needs = "an owner" if scope is Scope.OWNER else f"the {scope.label} scope"
        # No wider token would make a member an owner.
        wider = None if scope.label == self.scope.label else scope.label
        message = f"{doing} needs {needs}; you have {self.scope.label}."
        raise forbidden(message, "Ask a person who may do it.", requiredScope=wider)


DIBS = Actor(id=None, name="Dibs", scope=Scope.OWNER)


def effective_scope(granted: str, role: str) -> Scope:
    """A connection never does more than its person's role allows."""
    if role == "viewer":
        return Scope.READ
    if granted == "person" and role == "owner":
        return Scope.OWNER
    return Scope[granted.upper()]
