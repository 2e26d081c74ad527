"""The operation catalogue. MCP tools, REST routes, OpenAPI and the reference all derive from it."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from app.core.actors import Caller, Scope
from app.core.arguments import Args
from app.core.refusals import Refusal
from app.core.replies import Reply

F = TypeVar("F", bound=Callable[[Any, Any], Any])


@dataclass(frozen=True, slots=True)
class NotYet:
    """What an operation returns when waiting may bring a better result than `for_now`."""

    for_now: Reply | Refusal
    urgent: tuple[str, ...] = ()
    """Topics that wake the waiter ahead of those who wait for any change."""


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    description: str
    run: Callable[[Any, Any], Reply | NotYet]
    args: type[Args]
    scope: Scope
    method: str
    path: str
    tool: bool
    destructive: bool
    grouped: bool
    shortcut: Callable[[Caller, Any], Reply | None] | None
    around: Callable[[Caller, Any], AbstractContextManager[None]] | None

    @property
    def writes(self) -> bool:
        return self.method != "GET"


CATALOGUE: dict[str, Operation] = {}


def operation(
    scope: Scope,
    route: str,
    *,
    tool: bool = True,
    destructive: bool = False,
    grouped: bool = False,
    shortcut: Callable[[Caller, Any], Reply | None] | None = None,
    around: Callable[[Caller, Any], AbstractContextManager[None]] | None = None,
) -> Callable[[F], F]:
    """Declare `function(transaction, args)` as an operation. Its docstring is what a model reads.

    A GET route gets a `Reading` and any other a `Change`. With `tool=False` it is left off MCP.
    A `grouped` write may share its transaction with others, so it must be quick and leave people and tokens alone.
    A `shortcut` may handle the commonest case without the workspace's lock, or return None.
    `around` does what is too slow for the lock, before it is taken and after it is freed.
    """

    def declare(function: F) -> F:
        method, path = route.split()
        CATALOGUE[function.__name__] = Operation(
            name=function.__name__,
            description=" ".join((inspect.getdoc(function) or "").split()),
            run=function,
            args=get_type_hints(function)["args"],
            scope=scope,
            method=method,
            path=path,
            tool=tool,
            destructive=destructive,
            grouped=grouped,
            shortcut=shortcut,
            around=around,
        )
        return function

    return declare
