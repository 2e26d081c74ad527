"""Jira's wiki markup as Markdown. Every pattern is bounded, so the cost is linear in the text."""

import re
from collections.abc import Iterator, Mapping

_FENCE = re.compile(r"\{(code|noformat)(?::([^{}\n]{0,200}))?\}")
_QUOTE = re.compile(r"\{(?:quote|panel)(?::([^{}\n]{0,200}))?\}")
_HEADING = re.compile(r"h([1-6])\.\s+")
_LIST = re.compile(r"([*#]{1,10}|-{1,3})\s+")
_LITERAL = re.compile(
    r"\{\{(?P<code>[^{\n][^\n]{0,300}?)\}\}"
    r"|\[~(?:accountid:)?(?P<person>[^\[\]\n]{1,200})\]"
    r"|\[\^(?P<file>[^\[\]\n]{1,300})\]"
    r"|\[(?:(?P<text>[^\[\]|\n]{0,500})\|)?(?P<url>(?:https?://|mailto:)[^\[\]|\s]{1,2000})(?:\|[^\[\]\n]{0,100})?\]"
    r"|!(?P<image>[^!|\s][^!|\n]{0,300}\.(?i:png|jpe?g|gif|webp|svg|mp4|mov))(?:\|[^!\n]{0,300})?!"
    r"|https?://[^\s|]+"
    r"|\\[^\\\w\s]"
)
_DECORATION = re.compile(r"\{(?:color|anchor)(?::[^{}\n]{0,100})?\}|\{\}")
_BRACED_MARK = re.compile(r"\{([*_+-])\}")
_STYLES = [
    (m[1], re.compile(rf"(?<![^\W_])(?<!{m}){m}(?![\s{m}])([^{m}\n]{{1,1000}})(?<!\s){m}(?![^\W_]|{m})"), markdown)
    for m, markdown in ((r"\*", r"**\1**"), (r"\-", r"~~\1~~"), (r"\+", r"\1"))
]
_ANY_MARKUP = re.compile(r"[-*+{[!\\]")
_HELD = "\x00"


def to_markdown(text: str, names: Mapping[str, str]) -> str:
    """`names` gives the people behind the account ids in mentions."""
    if not text:
        return text
    blocks = []
    position = 0
    while fence := _FENCE.search(text, position):
        closing = f"{{{fence[1]}}}"
        end = text.find(closing, fence.end())
        code = text[fence.end() : end if end >= 0 else None]
        language = fence[2] if fence[2] and fence[2].isalnum() else ""
        blocks += [_prose(text[position : fence.start()], names), fenced(code.strip("\n"), language)]
        position = fence.end() + len(code) + len(closing)
    blocks.append(_prose(text[position:], names))
    return "\n\n".join(filter(None, blocks))


def fenced(code: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}{language}\n{code}\n{fence}"


def blockquote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def _prose(text: str, names: Mapping[str, str]) -> str:
    parts = _QUOTE.split(text)
    blocks = []
    for number, (part, settings) in enumerate(zip(parts[::2], [None, *parts[1::2]], strict=True)):
        block = "\n".join(_lines(part, names)).strip("\n")
        if title := re.search(r"title=([^|]+)", settings or ""):
            block = f"**{title[1]}**\n\n{block}"
        blocks.append(blockquote(block) if number % 2 and block else block)
    return "\n\n".join(filter(None, blocks))


def _lines(text: str, names: Mapping[str, str]) -> Iterator[str]:
    in_table = False
    for source in text.split("\n"):
        line = source.strip()
        if line.startswith("|"):
            cells = [cell.strip() for cell in re.split(r"(?<!\\)\|\|?", _inline(line, names).strip("|"))]
            row = f"| {' | '.join(cells)} |"
            yield row if in_table else f"\n{row}\n|{' --- |' * len(cells)}"
        elif in_table and line:
            yield f"\n{_line(line, names)}"
        else:
            yield _line(line, names)
        in_table = line.startswith("|")


def _line(line: str, names: Mapping[str, str]) -> str:
    if heading := _HEADING.match(line):
        return f"{'#' * int(heading[1])} {_inline(line[heading.end() :], names)}"
    if marks := _LIST.match(line):
        *outer, own = ("1. " if mark == "#" else "- " for mark in marks[1])
        return f"{' ' * len(''.join(outer))}{own}{_inline(line[marks.end() :], names)}"
    if line.startswith("bq. "):
        return f"> {_inline(line[4:], names)}"
    return "\n---" if line.startswith("----") and not line.strip("-") else _inline(line, names)


def _inline(text: str, names: Mapping[str, str]) -> str:
    if not _ANY_MARKUP.search(text):
        return text
    held: list[str] = []

    def hold(match: re.Match[str]) -> str:
        held.append(_literal(match, names))
        return _HELD

    text = _LITERAL.sub(hold, text.replace(_HELD, ""))
    text = _BRACED_MARK.sub(r"\1", _DECORATION.sub("", text))
    for mark, pattern, markdown in _STYLES:
        text = pattern.sub(markdown, text) if mark in text else text
    text = text.replace(" \\\\ ", "  \n")
    return "".join(part + literal for part, literal in zip(text.split(_HELD), [*held, ""], strict=True))


def _literal(match: re.Match[str], names: Mapping[str, str]) -> str:
    if match["code"]:
        return f"`{match['code']}`"
    if match["person"]:
        return f"@{names.get(match['person'], match['person'])}"
    if match["url"]:
        return f"[{match['text']}]({match['url']})" if match["text"] else f"<{match['url']}>"
    if attached := match["file"] or match["image"]:
        return f"<{attached}>" if attached.startswith("http") else f"(attachment: {attached})"
    return match[0]
