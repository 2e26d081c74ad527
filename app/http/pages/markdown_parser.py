"""Parsing Markdown so that none of the text is hidden, and a short text cannot make a huge page.

A reviewer must see all that an agent wrote. So what Markdown would drop, or keep out of sight, is shown as plain text.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_block import StateBlock, paragraph, reference
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.token import Token

_DEEPEST = 16  # At 20 levels, the parser drops the rest of the text. A list takes two.
_ADDRESSES_PER_CHARACTER = 8
_PASSES = 3 * _DEEPEST
_FOLLOWABLE = re.compile(r"https?://|mailto:|/|#", re.IGNORECASE)


class _TooMuchWork(Exception):
    pass


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other address leads nowhere from a page of Dibs, and would only be hidden."""
        return _FOLLOWABLE.match(url) is not None


def parse(text: str) -> list[Token]:
    try:
        tokens = _WITH_REFERENCES.parse(text)
        # A reference repeats its address and title at each use.
        links = (word for token in tokens for word in token.children or () if word.type == "link_open")
        repeated = sum(len(str(value)) for link in links for value in link.attrs.values())
        if repeated > _ADDRESSES_PER_CHARACTER * len(text):
            tokens = _WITHOUT_REFERENCES.parse(text)
    except _TooMuchWork:
        return [Token("code_block", "code", 0, content=text)]
    return _with_all_blocks_shown(tokens)


def _with_all_blocks_shown(tokens: list[Token]) -> list[Token]:
    shown = []
    next_number: list[int] = []
    for token in tokens:
        if token.type == "fence" and (info := unescapeAll(token.info).strip()):
            shown += _plain_paragraph(info, "hint")
        elif token.children:
            token.children = _with_nothing_hidden(token.children)
        elif token.type == "ordered_list_open":
            next_number.append(-1)
        elif token.type == "ordered_list_close":
            next_number.pop()
        elif token.type == "list_item_open" and token.info:
            # A number is kept as written, unless it repeats the last, which asks to be counted on.
            if int(token.info) not in (next_number[-1], next_number[-1] + 1) and next_number[-1] >= 0:
                token.attrSet("value", int(token.info))
            next_number[-1] = int(token.info)
        shown.append(token)
    return shown


def as_html(tokens: list[Token]) -> str:
    html: str = _WITH_REFERENCES.renderer.render(tokens, _WITH_REFERENCES.options, {})
    return html


def _with_nothing_hidden(words: list[Token]) -> list[Token]:
    shown: list[Token] = []
    depth, link, link_at = 0, Token("", "", 0), 0
    for word in words:
        if word.tag in ("em", "strong", "s"):
            depth += word.nesting
            if depth + (word.nesting < 0) > _DEEPEST:  # Deep HTML takes quadratic time to clean.
                word = _text(word.markup)
        shown.append(word)
        if word.type == "link_open":
            link, link_at = word, len(shown)
        elif word.type == "link_close":
            if not any(each.content.strip() for each in shown[link_at:]):
                shown.insert(-1, _text(str(link.attrs["href"])))
            if title := link.attrs.pop("title", None):  # A phone shows no tooltips.
                shown.append(_text(f" ({title})"))
    return shown


def _count_lines_read(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """It matches nothing. Some runs of quotes make the parser read to the end of the text again for each one."""
    read, last = state.env.get("lines_read", (0, 0))
    read += max(0, line - last)
    if read > _PASSES * len(state.bMarks):
        raise _TooMuchWork
    state.env["lines_read"] = read, line
    return False


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.level < _DEEPEST:
        return False
    if state.tokens[-1].type == "paragraph_close":  # In a list, two paragraphs would run together.
        state.push("hardbreak", "br", 0)
    return paragraph(state, start, end, silent)


def _visible_reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not reference(state, start, end, silent):
        return False
    if not silent:
        state.tokens += _plain_paragraph(state.getLines(start, state.line, state.blkIndent, False))
    return True


def _row_that_does_not_fit(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """It ends its table. Markdown would drop its extra cells, or pad a short line to any width."""
    if not (silent and state.parentType == "table"):
        return False
    columns = 0
    for token in reversed(state.tokens):
        if token.type == "tr_open":
            break
        columns += token.type == "inline"
    text = getLine(state, line).strip()
    cells = escapedSplit(text.removeprefix("|"))
    return any(cell.strip() for cell in cells[columns:]) or columns > len(cells) + len(text)


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def _plain_paragraph(content: str, css_class: str = "") -> list[Token]:
    opening = Token("paragraph_open", "p", 1, attrs={"class": css_class} if css_class else {}, block=True)
    return [opening, _text(content), Token("paragraph_close", "p", -1, block=True)]


def _parser() -> MarkdownIt:
    parser = _Parser("gfm-like", {"html": False, "breaks": True}).disable("image")
    assert parser.linkify
    parser.linkify.set({"fuzzy_link": False})  # "setup.py" is a file, not a site.
    rules = parser.block.ruler
    rules.at("reference", _visible_reference)
    rules.before("table", "count_lines_read", _count_lines_read, {"alt": ["paragraph", "reference", "blockquote"]})
    rules.before("table", "too_deep", _too_deep)
    # A table asks the rules that can end a blockquote whether a line ends it too.
    rules.before("table", "row_that_does_not_fit", _row_that_does_not_fit, {"alt": ["blockquote"]})
    return parser


_WITH_REFERENCES = _parser()
_WITHOUT_REFERENCES = _parser().disable("reference")
