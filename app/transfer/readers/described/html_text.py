"""The HTML of a tracker's rich text editor as Markdown. A tag that is not listed gives only its text.

The libraries for this load BeautifulSoup, which would add 6 MB to every idle server process. The standard
library's parser takes minutes over some broken HTML.
"""

import re
from html import unescape

# What goes before and after each tag's text.
_MARKS = {
    **dict.fromkeys(("p", "table", "blockquote"), ("\n\n", "\n\n")),
    **dict.fromkeys(("div", "tr"), ("", "\n")),
    **dict.fromkeys(("td", "th"), ("", " | ")),
    **dict.fromkeys(("b", "strong"), ("**", "**")),
    **dict.fromkeys(("i", "em"), ("_", "_")),
    **{f"h{level}": (f"\n\n{'#' * level} ", "\n\n") for level in range(1, 7)},
    "br": ("\n", ""),
    "pre": ("\n```\n", "\n```\n"),
}
_MAX_INDENT = 6
_TAG = re.compile(r"<(/?)([a-zA-Z!][\w:-]*+)([^<>]*+)>")
_ADDRESS = re.compile(r"""\b(?:href|src)=["']([^"']*)""")


def to_markdown(html: str) -> str:
    converter = _Converter()
    position = 0
    for tag in _TAG.finditer(html):
        converter.add_text(html[position : tag.start()])
        if tag[1]:
            converter.close_tag(tag[2].lower())
        else:
            converter.open_tag(tag[2].lower(), unescape(found[1]) if (found := _ADDRESS.search(tag[3])) else "")
        position = tag.end()
    converter.add_text(html[position:])
    return re.sub(r"\n{3,}", "\n\n", "".join(converter.parts)).strip()


class _Converter:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self._bullets: list[str] = []  # Of each open list.
        self._address = ""
        self._in_code = False

    def open_tag(self, tag: str, address: str) -> None:
        self._in_code = self._in_code or tag == "pre"
        if tag in ("ul", "ol"):
            self._bullets.append("- " if tag == "ul" else "1. ")
        elif tag == "li":
            indent = "   " * min(len(self._bullets) - 1, _MAX_INDENT)
            self.parts.append(f"\n{indent}{self._bullets[-1] if self._bullets else '- '}")
        elif tag == "a":
            self._address = address
            self.parts.append("[" if self._address else "")
        elif tag == "img":
            self.parts.append(f"[image]({address})")
        elif tag in _MARKS:
            self.parts.append(_MARKS[tag][0])

    def close_tag(self, tag: str) -> None:
        self._in_code = self._in_code and tag != "pre"
        if tag in ("ul", "ol") and self._bullets:
            self._bullets.pop()
            self.parts.append("" if self._bullets else "\n\n")
        elif tag == "a" and self._address:
            self.parts.append(f"]({self._address})")
            self._address = ""
        elif tag in _MARKS:
            # Markdown wants the spaces outside the marks.
            text = self.parts.pop() if self.parts else ""
            kept = text.rstrip(" ")
            self.parts += [kept, _MARKS[tag][1], text[len(kept) :] if "\n" not in _MARKS[tag][1] else ""]

    def add_text(self, html: str) -> None:
        text = unescape(html)
        self.parts.append(text if self._in_code else re.sub(r"\s+", " ", text))
