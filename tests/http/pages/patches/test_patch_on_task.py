"""A patch on its task's page, and on a page of its own."""

import re

import pytest
from playwright.sync_api import expect

from app.http.pages.assets import files
from tests.http.pages.pages import Plain, agree, button, opened
from tests.http.pages.patches.samples import HEAD, ORDINARY, UNUSUAL, hand_in, new_file
from tests.patches.test_patches import Runner
from tests.team import Team


@pytest.fixture
def runner(agent):
    return Runner(agent)


def test_a_done_task_shows_its_patch_as_not_merged_until_a_person_says_so(
    team, owner, runner, server, new_page, accessible, shots
):
    owner.create_project(name="Shop", repo="git@gitlab.com:bikes/shop.git")
    task = hand_in(runner, team.task("Round VAT once", projectId="Shop"), ORDINARY)
    page = opened(new_page, server, owner, f"/tasks/{task}", phone=True)
    patch = page.locator("#patch")
    expect(page.locator("#status")).to_contain_text("Not merged")
    commit = patch.get_by_role("link", name=HEAD[:8])
    expect(commit).to_have_attribute("href", f"https://gitlab.com/bikes/shop/-/commit/{HEAD}")
    patch.get_by_text("basket.py", exact=True).click()
    expect(patch.locator(".hljs-keyword").first).to_have_text("from")
    accessible(page)
    shots(page, "patch-on-task")

    button(page, "It is merged").click()
    agree(page)
    expect(patch).to_contain_text("on a person’s word")
    expect(patch.get_by_text("vat_rate(country)")).to_be_visible()
    assert owner.fetch(id=task)["patch"]["merged"]


def test_unusual_files_each_say_what_they_are(team, owner, runner, server, new_page, accessible, shots):
    hand_in(runner, team.task(), UNUSUAL, secretCommits=[HEAD])
    page = opened(new_page, server, owner, f"/patches/{runner.run}", phone=True)
    shown = page.locator(".diff-file[open]")
    expect(shown.locator("mark")).to_have_text(
        ["U+202E", "U+2066", "U+2069", "U+2066", "U+200B×2", "[secret removed]", "\\xe9"]
    )
    expect(page.locator(".patch")).to_contain_text("A secret was committed")
    accessible(page)
    shots(page, "patch-unusual")
    for words in ("Only its name changed", "binary file", "too long for Dibs to keep", "now executable"):
        page.keyboard.press("n")
        expect(shown).to_contain_text(words)
        expect(shown.locator("summary")).not_to_have_attribute("data-key", "n")


def test_every_line_of_a_long_patch_can_be_reached_without_scripts(team, owner, runner, server):
    lines = [f"line {number}" for number in range(9000)]
    files = [new_file("long.txt", lines), *(new_file(f"z{number}", [f"text {number}"]) for number in range(120))]
    hand_in(runner, team.task(), files)
    browser, path = Plain(server, owner), f"/patches/{runner.run}"
    first = browser.get(path).text
    assert ("line 3999<" in first, "line 4000<" in first, "z99<" in first) == (True, False, False)
    assert "file=0&amp;row=4000" in first and "first=100" in first
    assert 'data-line="8001"><ins>line 8000<' in browser.get(f"{path}?file=0&row=8000").text
    assert "text 119<" in browser.get(f"{path}?first=100").text
    assert Plain(server, Team().owner).get(path).status_code == 404


def test_a_review_with_its_diff_coloured_loads_under_100_kb(team, owner, runner, server, new_page):
    """A web page takes the most, since it needs the grammars of CSS and JavaScript too."""
    code = ["<style>p { color: red }</style>", "<script>const a = 1</script>"]
    hand_in(runner, team.task(needsReview=True), [new_file("index.html", code)])
    page = opened(new_page, server, owner, "/inbox")
    expect(page.locator(".hljs-attribute")).to_have_text("color")
    expect(page.locator(".hljs-keyword")).to_have_text("const")
    loaded = page.evaluate("performance.getEntriesByType('resource').map((each) => [each.name, each.encodedBodySize])")
    sizes = [size for name, size in loaded if name.endswith((".js", ".css"))]
    assert all(sizes) and sum(sizes) < 100_000


def test_each_language_that_is_listed_has_its_grammar():
    listed = re.findall(r'^  (\w+): "', files()["js/diff/languages.js"].decode(), re.MULTILINE)
    assert [name for name in files() if "/languages/" in name] == [
        f"vendor/highlightjs/languages/{name}.min.js" for name in listed
    ]
