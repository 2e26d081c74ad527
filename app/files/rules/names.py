"""A file's name. It is shown to people and used on disk, so it is only ever a plain name, with no path."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator

from app.core.arguments import Args, text
from app.core.names import name_key

# File systems allow 255, and a number may be added.
_MAX_BYTES = 200
_MAX_SUFFIX = 12


def plain_name(given: str) -> str:
    """Invisible characters go, since one that reverses the text can make `exe.txt` of `txt.exe`."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    name = "".join(each for each in " ".join(last.split()) if each.isprintable()).strip()
    if not name.strip("."):
        raise ValueError("give a file's name, such as report.md")
    stem, suffix = _split(name)
    return stem.encode()[: _MAX_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix


FileName = Annotated[str, text(1000), AfterValidator(plain_name)]


class Named(Args):
    name: FileName


def alike(name: str) -> Iterable[str]:
    """`report.md`, `report (2).md`, and so on without end."""
    stem, suffix = _split(name)
    return (name if number == 1 else f"{stem} ({number}){suffix}" for number in count(1))


def unused(name: str, used: Iterable[str]) -> str:
    """No file of a task can pass for another, or take its place on disk."""
    taken = set(map(name_key, used))
    return next(each for each in alike(name) if name_key(each) not in taken)


def _split(name: str) -> tuple[str, str]:
    suffix = PurePosixPath(name).suffix
    return (name.removesuffix(suffix), suffix) if len(suffix) <= _MAX_SUFFIX else (name, "")
