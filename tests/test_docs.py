import re
from pathlib import Path

import click

from app.cli.entry import main
from docs.generate import pages

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_generated_pages_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text() != text]
    assert stale == [], "Run `uv run python -m docs.generate`."


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def examples():
    """The words after `dibs` in each command of the manual's code, as far as the agent's own command or a comment."""
    for page in PAGES:
        blocks = re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(), re.DOTALL)
        inline = re.findall(r"`(dibs [^`]+)`", page.read_text())
        for line in [*inline, *(line for block in blocks for line in block.splitlines())]:
            if found := re.search(r"(?:^|\$[ (])dibs ([a-z].*?)(?: -- | #|[)|]|$)", line):
                yield page.name, found[1].split()


def test_every_example_uses_a_real_command_and_its_own_options():
    context = click.Context(main)
    found, unknown = list(examples()), []
    for page, words in found:
        command = main.get_command(context, words[0])
        if isinstance(command, click.Group) and words[1:] and not words[1].startswith("["):
            command = command.get_command(context, words[1])
        options = command and {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        if command is None or {word for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word)} - options:
            unknown.append((page, " ".join(words)))
    assert ("README.md", ["init"]) in found
    assert unknown == []


def test_every_source_path_that_a_page_names_exists():
    examples_to_add = {"app/FEATURE", "app/tasks/pinning.py", "app/templates/tasks/overdue.html"}
    pattern = r"`((?:app|tests|workers|benchmarks|deploy|migrations)/[\w./-]*)`"
    named = {path for page in PAGES for path in re.findall(pattern, page.read_text())}
    assert {path for path in named if not (ROOT / path).exists()} == examples_to_add
