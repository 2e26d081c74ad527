import pytest

from app.transfer.readers.jira import document as jira_document
from app.transfer.readers.jira import wiki as jira_wiki
from app.transfer.readers.records import Record


@pytest.mark.parametrize(
    ("wiki", "markdown"),
    [
        ("h3. Steps\n# one\n#* inner\n# two", "### Steps\n1. one\n   - inner\n1. two"),
        ("*bold* _slanted_ -gone- +under+ {{a*b*c}}", "**bold** _slanted_ ~~gone~~ under `a*b*c`"),
        (
            "well-known re-run, 2*3*4, a - b - c, C++ and C++",
            "well-known re-run, 2*3*4, a - b - c, C++ and C++",
        ),
        (
            "[the docs|https://example.com/-a-] [https://example.com]",
            "[the docs](https://example.com/-a-) <https://example.com>",
        ),
        (
            "{color:#ff0000}red{color} [~accountid:acc-1] !shot.png|width=20!",
            "red @Member (attachment: shot.png)",
        ),
        (
            "See\n{code:python}\n# *not* a list\n{code}\nafter",
            "See\n\n```python\n# *not* a list\n```\n\nafter",
        ),
        ("{noformat}never closed", "```\nnever closed\n```"),
        ("{panel:title=Note}\nCareful\n{panel}", "> **Note**\n>\n> Careful"),
        (
            "||A||B||\n|1|[x|https://example.com]|",
            "| A | B |\n| --- | --- |\n| 1 | [x](https://example.com) |",
        ),
    ],
)
def test_wiki_markup_becomes_markdown(wiki, markdown):
    assert jira_wiki.to_markdown(wiki, {"acc-1": "Member"}) == markdown


def node(kind, *content, **attrs):
    return {"type": kind, "content": list(content), "attrs": attrs}


def text(words, *marks):
    return {"type": "text", "text": words, "marks": list(marks)}


def test_a_document_becomes_markdown():
    document = node(
        "doc",
        node("heading", text("Goal"), level=2),
        node(
            "paragraph",
            text("Bold ", node("strong")),
            text("2*3 <b> ", node("link", href="https://example.com")),
            node("mention", text="@Member"),
        ),
        node(
            "taskList",
            node("taskItem", text("Plan"), state="DONE"),
            node("taskItem", text("Act"), state="TODO"),
        ),
        node(
            "orderedList",
            node("listItem", node("paragraph", text("One")), node("bulletList", node("listItem", text("In")))),
        ),
        node("codeBlock", text("a = 1"), language="python"),
        node(
            "table",
            node("tableRow", node("tableHeader", text("A|B"))),
            node("tableRow", node("tableCell", text("1"))),
        ),
        node("somethingNew", node("paragraph", text("Still here"))),
    )
    assert jira_document.to_markdown(Record(document)).split("\n\n") == [
        "## Goal",
        r"**Bold** [2\*3 \<b>](https://example.com) @Member",
        "- [x] Plan\n- [ ] Act",
        "1. One\n   - In",
        "```python\na = 1\n```",
        "| A\\|B |\n| --- |\n| 1 |",
        "Still here",
    ]
