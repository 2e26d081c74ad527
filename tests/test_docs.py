import re
from pathlib import Path

from docs.generate import pages

ROOT = Path(__file__).parents[1]


def test_generated_pages_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text() != text]
    assert stale == [], "Run `uv run python -m docs.generate`."


def test_every_link_between_pages_leads_somewhere():
    broken = [
        (page.name, target)
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []
