"""Template helpers: icons, attributes, initials and plurals."""

import re
import zlib
from collections.abc import Mapping
from functools import cache

from markupsafe import Markup, escape

from app.http.pages.assets import files

HUES = 8
WEB_ADDRESS = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)


@cache
def icon(name: str) -> Markup:
    drawing = files()[f"vendor/lucide/{name}.svg"].decode().partition("<svg")[2].partition(">")[2]
    return Markup(f'<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{" ".join(drawing.split())}')


def attrs(values: Mapping[str, object]) -> Markup:
    """HTML attributes: True gives a bare one, and None or False leaves it out."""
    # Not `Markup.format`, which takes several times as long, and a page has hundreds of these.
    pairs = [
        f' {escape(name.replace("_", "-"))}="{"" if value is True else escape(value)}"'
        for name, value in values.items()
        if value is not None and value is not False
    ]
    return Markup("".join(pairs))


def hue(name: str) -> int:
    return zlib.crc32(name.encode()) % HUES


def initials(name: str) -> str:
    return "".join(word[0] for word in re.findall(r"[^\W_]+", name.partition("@")[0])[:2]).upper() or "?"


def plural(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def is_web_address(text: object) -> bool:
    """Whether text from a user or an agent may be a link's target."""
    return isinstance(text, str) and WEB_ADDRESS.fullmatch(text) is not None
