"""Paging by position, for lists whose order has no key to resume from."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from app.core.arguments import PageArgs
from app.core.replies import Reply, page

T = TypeVar("T")


class RankedPageArgs(PageArgs):
    @property
    def offset(self) -> int:
        offset: int = (self.after(int) or [0])[0]
        return min(max(0, offset), 10**9)

    def page(self, name: str, rows: Sequence[T], show: Callable[[T], Reply]) -> Reply:
        """`rows` are up to `limit + 1`, from `offset` on."""
        numbered = list(enumerate(rows, self.offset + 1))
        return page(name, numbered, self.limit, lambda each: show(each[1]), lambda each: each[0])
