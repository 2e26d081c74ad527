"""When two names are the same: of projects, sprints, columns and people."""

import unicodedata
from collections.abc import Iterable
from typing import Protocol, TypeVar

# Narrows a query to the rows that `named` might pick, given `key=name_key(name)`. How Postgres lowers anything beyond
# ASCII depends on its locale, so it passes all such names on.
MAYBE_NAMED = """(lower(name COLLATE "C") = %(key)s OR octet_length(name) > length(name))"""

# `lower` gives a dotted capital I two characters, and a sigma one of two forms. Postgres gives each just one.
_AS_POSTGRES = (
    ("i\N{COMBINING DOT ABOVE}", "i"),
    ("\N{GREEK SMALL LETTER FINAL SIGMA}", "\N{GREEK SMALL LETTER SIGMA}"),
)


class _HasName(Protocol):
    @property
    def name(self) -> str: ...


HasName = TypeVar("HasName", bound=_HasName)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, or in how an accent is encoded. "Maße" and "Masse" are two names.

    Any two names that a unique index on `lower(name)` takes for one have the same key.
    """
    key = unicodedata.normalize("NFC", name).lower()
    for letter, plain in _AS_POSTGRES:
        key = key.replace(letter, plain)
    return key


def same_name(one: str, other: str) -> bool:
    return name_key(one) == name_key(other)


def named(rows: Iterable[HasName], name: str) -> list[HasName]:
    """Those with that name."""
    key = name_key(name)
    return [row for row in rows if name_key(row.name) == key]
