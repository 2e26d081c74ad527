"""Users' Markdown as HTML: no raw HTML, no images, and checklists that can be ticked."""

import re
from collections.abc import Iterator
from functools import lru_cache

import nh3
from markdown_it.token import Token
from markupsafe import Markup, escape

from app.http.pages.markdown_parser import as_html, parse

BOX = re.compile(r"\[[ xX]\]")
TASK_ID = re.compile(r"(?<![\w/-])T-[0-9]{1,9}\b")
LINE_END = re.compile(r"(\r\n|\r|\n)")
_BUTTON = Markup('<button class="tick" role="checkbox" aria-checked="{}" aria-label="{}" {}></button>')
# Overrides of the writing direction, and Unicode's invisible copy of ASCII, which models read. Flags are spelt in it.
_INVISIBLE = re.compile("(\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f)|[\u202d\u202e\U000e0020-\U000e007e]")

_cleaner = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS - {"img"}) | {"button"},
    attributes={
        "a": {"href"},
        "li": {"value"},
        "p": {"class"},
        "ol": {"start"},
        "button": {"class", "role", "aria-checked", "aria-label", "form", "name", "value", "disabled"},
    },
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


@lru_cache(maxsize=256)
def markdown(text: str | None, tick_form: str | None = None) -> Markup:
    """With `tick_form`, each checklist box submits that form with its line's number as `tick` or `untick`."""
    tokens = parse(text or "")
    for line, words in _checklist(tokens):
        done = words[0].content[1] != " "
        words[0].content = words[0].content[4:]
        name = "".join(word.content for word in words).strip() or "Item"
        sends = Markup('form="{}" name="{}" value="{}"').format(tick_form, "untick" if done else "tick", line)
        box = _BUTTON.format(str(done).lower(), name, sends if tick_form else "disabled")
        words.insert(0, Token("html_inline", "", 0, content=str(box)))
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3"  # Below the page's own headings, whatever level the writer began at.
        elif token.children:
            _link_tasks(token.children)
    return Markup(_cleaner.clean(_INVISIBLE.sub(_made_visible, as_html(tokens))))


def visible_text(text: str) -> Markup:
    """Plain text as HTML, with nothing in it that a model would read and a person not see."""
    return Markup(_INVISIBLE.sub(_made_visible, str(escape(text))))


def ticked(text: str, line: int, done: bool) -> str:
    """The text with the box on that line ticked or cleared; unchanged if the line has none."""
    if line not in dict(_checklist(parse(text))):
        return text
    parts = LINE_END.split(text)
    parts[2 * line] = BOX.sub("[x]" if done else "[ ]", parts[2 * line], count=1)
    return "".join(parts)


def unticked(text: str) -> str:
    """The same however its boxes are ticked, so that two people may tick one list at once."""
    return BOX.sub("[ ]", text)


def _made_visible(found: re.Match[str]) -> str:
    if flag := found[1]:
        return flag
    code = ord(found[0])
    return str(escape(chr(code - 0xE0000))) if code > 0xE0000 else f"[U+{code:X}]"


def _link_tasks(words: list[Token]) -> None:
    in_link = 0
    for word in words:
        in_link += word.nesting if word.tag == "a" else 0
        if word.type == "text" and not in_link:
            word.type = "html_inline"
            word.content = TASK_ID.sub(r'<a href="/tasks/\g<0>">\g<0></a>', str(escape(word.content)))


def _checklist(tokens: list[Token]) -> Iterator[tuple[int, list[Token]]]:
    """Each item's line and words."""
    for item, paragraph, inline in zip(tokens, tokens[1:], tokens[2:], strict=False):
        opens_item = item.type == "list_item_open" and paragraph.type == "paragraph_open"
        # The source is asked too, since an escaped bracket makes no box.
        if opens_item and inline.map and inline.children and BOX.match(inline.content):
            first = inline.children[0].content
            if BOX.match(first) and first[3:4] == " ":
                yield inline.map[0], inline.children
