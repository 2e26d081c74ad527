"""Telling a how-to from a plan. Both have numbered steps, but a how-to's are for its reader, and are no tasks."""

import re

from app.transfer.readers.markdown.outline import Node, Outline
from app.transfer.readers.markdown.titles import Title

_GUIDE_TITLE = re.compile(
    r"^\W*(?:how[ -](?:to|do|can)|getting started|installing|using|setting up)\b"
    r"|\b(?:guide|tutorial|how-?to|walkthrough|quick ?start|manual|instructions|runbook|readme|faq|recipe)\W*$"
    r"|^\W*(?:guide|tutorial|walkthrough|quick ?start|runbook|recipe)(?::| to | for )",
    re.IGNORECASE,
)
_WORK_ON_A_GUIDE = re.compile(r"(?:add|create|fix|improve|(?:re)?write|translate|update) ", re.IGNORECASE)
_READER = re.compile(r"\byour?\b", re.IGNORECASE)
_MENTIONS_OF_READER = 3


def is_guide(outline: Outline, title: Node, titles: dict[Node, Title]) -> bool:
    """For a text without checkboxes. Any sure sign of a plan outranks the signs of a guide."""
    own = titles[title]
    if own.names_a_plan:
        return False
    headings = [each for node, each in titles.items() if node.level > 0 and node is not title]
    if any(each.names_a_plan or each.opens("sure_signs") or (each.is_named and not each.is_step) for each in headings):
        return False
    if _GUIDE_TITLE.search(own.text) and not _WORK_ON_A_GUIDE.match(own.text):
        return True
    text = "\n".join(line for at, line in enumerate(outline.lines) if at not in outline.code)
    addresses_reader = not outline.is_bare_list and len(_READER.findall(text)) >= _MENTIONS_OF_READER
    return addresses_reader or any(each.is_exactly("guides") and not each.key for each in headings)
