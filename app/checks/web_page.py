"""Reading a fetched page as a browser would."""

from collections.abc import Mapping
from email.message import Message

import webencodings
from lxml import etree

from app.core.outbound.client import Response

_UNSEEN = {"script", "style", "template"}
_INLINE = {
    *("a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd", "mark"),
    *("q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
}


class UnknownCharset(Exception):
    pass


class _Reader:
    """Takes the parser's events. It builds no tree, so no depth of nesting costs it more."""

    def __init__(self) -> None:
        self.text: list[str] = []
        self.charset: str | None = None
        self._unseen = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._unseen += tag in _UNSEEN
        self.data("" if tag in _INLINE else " ")
        if tag == "meta" and not self.charset:
            declares = attributes.get("http-equiv", "").lower() == "content-type"
            in_content = _content_type(attributes.get("content", "")).get_content_charset() if declares else None
            self.charset = attributes.get("charset") or in_content

    def end(self, tag: str) -> None:
        self._unseen -= tag in _UNSEEN
        self.data("" if tag in _INLINE else " ")

    def data(self, text: str) -> None:
        if not self._unseen:
            self.text.append(text)

    def close(self) -> None:
        pass


def source_of(response: Response) -> str:
    """Decoded by its byte order mark, else its header, else its `meta` tag, else as UTF-8."""
    label = _type_of(response).get_content_charset()
    if not label and _is_markup(response):
        label = _read(response.body.decode("latin-1")).charset
        if label and label.lower().startswith("utf-16"):  # A tag that could be read this way is not in UTF-16.
            label = None
    if not (encoding := webencodings.lookup(label or "utf-8")):
        raise UnknownCharset
    return str(webencodings.decode(response.body, encoding)[0])


def visible_text(response: Response, source: str) -> str:
    return "".join(_read(source).text) if _is_markup(response) else source


def _read(source: str) -> _Reader:
    reader = _Reader()
    parser = etree.HTMLParser(target=reader, encoding="utf-8", huge_tree=True)
    parser.feed(source.encode())
    parser.close()
    return reader


def _is_markup(response: Response) -> bool:
    return bool(response.body) and _type_of(response).get_content_subtype().endswith(("html", "xml"))


def _type_of(response: Response) -> Message:
    return _content_type(response.headers.get("Content-Type", "text/html"))


def _content_type(value: str) -> Message:
    header = Message()
    header["Content-Type"] = value
    return header
